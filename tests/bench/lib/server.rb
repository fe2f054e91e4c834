# frozen_string_literal: true

require "socket"
require "tmpdir"
require_relative "peers"
require_relative "running_server"
require_relative "runtime"

# One side of a comparison of servers. Its block turns a Setup into an environment and a command.
class Server
  Setup = Struct.new(:rackup, :address, :admin, :workers, :threads, :folder, :tls_address) do
    def write(name, text) = File.join(folder, name).tap { |path| File.write(path, text) }

    # The paths of a fresh certificate and its key.
    def identity
      certificate, key = %w[certificate.pem key.pem].map { |name| File.join(folder, name) }
      system("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost", "-out", certificate,
             "-keyout", key, err: File::NULL, exception: true)
      [certificate, key]
    end

    def prong_tls = tls_address ? ["-b", "ssl://#{tls_address}", *%w[certificate key].zip(identity).map { |name, path| "--set=tls.#{name}=#{path}" }] : []

    def puma_tls = tls_address ? ["-b", format("ssl://#{tls_address}?cert=%s&key=%s", *identity)] : []

    # The peers are at their best when the heap is compacted between loading the application and forking.
    def warmed_rackup
      write("warmed.ru", <<~RUBY)
        require "rack"
        application = Rack::Builder.parse_file(#{rackup.inspect})
        Process.warmup
        run application
      RUBY
    end
  end

  def self.prong(build, name = "Prong", environment = {}, flags = [])
    new(name) do |setup|
      [environment.merge("GEM_PATH" => Peers::TEST_GEMS, "PRONG_ADMIN_TOKEN" => RunningServer::TOKEN),
       File.join(build, "prong"), "serve", "-b", "tcp://#{setup.address}",
       "-w", setup.workers, "-t", setup.threads, "--admin", setup.admin, *setup.prong_tls, *flags, setup.rackup]
    end
  end

  def self.puma(name = "Puma", environment = {})
    new(name) do |setup|
      [Peers.environment.merge(environment), *Peers.command("puma"), "-b", "tcp://#{setup.address}", "-w", setup.workers,
       "-t", "#{setup.threads}:#{setup.threads}", "--preload", *setup.puma_tls, setup.warmed_rackup]
    end
  end

  def self.iodine
    new("Iodine") do |setup|
      [Peers.environment, *Peers.command("iodine"), setup.warmed_rackup, "-b", "http://#{setup.address}",
       "-w", setup.workers, "-t", setup.threads, "--preload"]
    end
  end

  def self.pitchfork(name = "Pitchfork", settings = "")
    new(name) do |setup|
      file = setup.write("pitchfork.rb", "worker_processes #{setup.workers}\n#{settings}\n")
      [Peers.environment, *Peers.command("pitchfork"), "-l", setup.address, "-c", file, setup.warmed_rackup]
    end
  end

  # No server on libevent can be faster: it parses nothing, and ignores the application.
  def self.fixed_bytes
    new("Fixed bytes") do |setup|
      program = File.join(setup.folder, "fixed_bytes")
      system("gcc", "-O2", "-o", program, File.join(Runtime::WORKLOADS, "fixed_bytes.c"), "-levent_core") or
        raise BenchError, "fixed_bytes.c does not compile"
      [{}, program, setup.address[/\d+\z/]]
    end
  end

  attr_reader :name

  def initialize(name, &command)
    @name = name
    @command = command
  end

  # Yields the server once it answers on loopback, and stops it afterwards. Pinned, it has one core and wrk another.
  def serve(workload, workers: 1, threads: 3, pinned: true, tls: false, variables: {})
    Dir.mktmpdir("prong-bench") do |folder|
      port, admin_port, tls_port = Array.new(3) { TCPServer.new("127.0.0.1", 0) }.map { |socket| socket.addr[1].tap { socket.close } }
      setup = Setup.new(File.join(Runtime::WORKLOADS, workload), "127.0.0.1:#{port}", "127.0.0.1:#{admin_port}",
                        workers.to_s, threads.to_s, folder, ("127.0.0.1:#{tls_port}" if tls))
      environment, *command = @command.call(setup)
      server = RunningServer.new(name, environment.merge(variables, "RACK_ENV" => "production"), command, port:, admin_port:, folder:, pinned:)
      server.await
      server.origin = "https://#{setup.tls_address}" if tls
      yield server
    ensure
      server&.stop
    end
  end
end
