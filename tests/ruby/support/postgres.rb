# frozen_string_literal: true

require "fileutils"
require "securerandom"
require "socket"
require "tmpdir"

# A PostgreSQL server from Debian's packages, on loopback, with a cluster and a password of its own. It ends with the
# process that started it, even one that is killed. The end-to-end tests and the benchmarks use it too, on Ruby 3.1.
class Postgres
  PROGRAMS = Dir.glob("/usr/lib/postgresql/*/bin").select { File.exist?("#{_1}/postgres") }.max_by { _1[/\d+/].to_i }
  PATIENCE = 60

  # Writes survive a crash of the server without fsync, as the machine stays up.
  SETTINGS = %w[listen_addresses=127.0.0.1 unix_socket_directories= fsync=off shared_buffers=16MB autovacuum=off].freeze

  # One that lasts until the process exits.
  def self.shared
    @shared ||= new.tap do |server|
      owner = Process.pid
      at_exit { server.destroy if Process.pid == owner }
      server.start
    end
  end

  attr_reader :port, :pid

  def initialize
    raise "PostgreSQL's server is not installed: run scripts/setup test" unless PROGRAMS

    @folder = Dir.mktmpdir("prong-postgres")
    @password = SecureRandom.hex
    @port = TCPServer.open("127.0.0.1", 0) { _1.addr[1] }
    File.write("#{@folder}/password", @password)
    FileUtils.chown_R("postgres", "postgres", @folder) if Process.euid == 0
    Process.wait(launch("initdb", "--no-sync", "--no-locale", "--encoding=UTF8", "--auth=scram-sha-256", "--username=prong",
                        "--pwfile=password", "--wal-segsize=1", "data"))
    raise "initdb failed:\n#{log}" unless $?.success?
  end

  def url(database = "postgres") = "postgres://prong:#{@password}@127.0.0.1:#{@port}/#{database}"
  def log = File.read("#{@folder}/log")

  def start
    @pid = launch("postgres", "-D", "data", "-p", @port.to_s, *SETTINGS.flat_map { ["-c", _1] })
    deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + PATIENCE
    until ready?
      @pid = nil if Process.wait(@pid, Process::WNOHANG)
      raise "PostgreSQL did not start:\n#{log}" if @pid.nil? || Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline

      sleep 0.005
    end
    self
  end

  # INT ends the sessions and shuts down cleanly. QUIT is a crash, from which the next start recovers.
  def stop(signal = :INT)
    return unless @pid

    Process.kill(signal, @pid)
    Process.wait(@pid)
    @pid = nil
  end

  def destroy
    stop(:QUIT)
  ensure
    FileUtils.rm_rf(@folder)
  end

  private

  # PostgreSQL refuses to run as root.
  def launch(program, *arguments)
    user = Process.euid == 0 ? %w[--reuid=postgres --regid=postgres --clear-groups] : []
    Process.spawn({ "PATH" => ENV.fetch("PATH") }, "setpriv", *user, "--pdeathsig=QUIT", "#{PROGRAMS}/#{program}", *arguments,
                  chdir: @folder, unsetenv_others: true, in: File::NULL, %i[out err] => ["#{@folder}/log", "a"])
  end

  def ready?
    lines = File.readlines("#{@folder}/data/postmaster.pid")
    lines.first.to_i == @pid && lines.last.start_with?("ready")
  rescue Errno::ENOENT
    false
  end
end
