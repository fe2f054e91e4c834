# frozen_string_literal: true

require "fileutils"
require "minitest/autorun"
require "open3"
require "tmpdir"
require_relative "client"

# Retries until the block is truthy, and returns its result.
def eventually(what = "a condition")
  deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC) + Client::PATIENCE
  until (result = yield)
    raise "gave up waiting for #{what}" if Process.clock_gettime(Process::CLOCK_MONOTONIC) > deadline

    sleep 0.005
  end
  result
end

def running?(pid)
  File.read("/proc/#{pid}/stat")[/\) (\S)/, 1] != "Z"
rescue Errno::ENOENT, Errno::ESRCH
  false
end

# A `prong serve` in a folder of its own, on ports that the kernel picks.
class Server
  PROGRAM = File.expand_path("prong", ENV.fetch("PRONG_BUILD", File.expand_path("../../../build", __dir__)))
  APPS = File.expand_path("../apps", __dir__)
  GEMS = ENV.fetch("PRONG_TEST_GEMS", File.expand_path("../../../vendor/test-gems", __dir__))
  FOREIGN_VARIABLES = %w[PORT WEB_CONCURRENCY RAILS_MAX_THREADS APP_ENV RACK_ENV RAILS_ENV SCRIPT_NAME BUNDLE_GEMFILE PRONG_ADMIN_TOKEN].freeze

  SHARED = {}

  attr_reader :pid, :folder

  # One that the tests of a file share, started on first use.
  def self.shared(*arguments, **options)
    SHARED[[self, arguments, options]] ||= new.start(*arguments, **options).tap { |server| Minitest.after_run { server.destroy } }
  end

  def initialize
    @folder = File.realpath(Dir.mktmpdir("prong"))
  end

  def path(name) = File.join(@folder, name)

  def write(name, text)
    FileUtils.mkdir_p(File.dirname(path(name)))
    File.write(path(name), text)
    path(name)
  end

  def environment = FOREIGN_VARIABLES.to_h { [_1, nil] }.merge("RUNTIME_DIRECTORY" => @folder, "TMPDIR" => @folder)

  # `rackup` is a file in tests/e2e/apps, or any absolute path.
  def launch(rackup, *flags, set: {}, env: {}, through: [], **options)
    @pid = Process.spawn(environment.merge(env), *through, PROGRAM, "serve", File.expand_path(rackup, APPS), "-w", "1",
                         "-b", "127.0.0.1:0", "--admin", "127.0.0.1:0", *set.map { |key, value| "--set=#{key}=#{value}" },
                         *flags, chdir: @folder, pgroup: true, in: File::NULL, %i[out err] => [path("log"), "a"], **options)
    self
  end

  def start(...)
    launch(...)
    await_log(/: ready: /)
    self
  rescue StandardError
    destroy
    raise
  end

  # Runs another `prong` command, and returns all its output and its exit status.
  def command(*arguments)
    output, status = Open3.capture2e(environment, [PROGRAM, "prong"], *arguments, chdir: @folder)
    [output, status.exitstatus]
  end

  def log = File.binread(path("log"))

  def await_log(pattern)
    eventually("#{pattern.inspect} in the log") do
      alive = running?(@pid)
      log.match(pattern) || (raise "the server has ended:\n#{log}" unless alive)
    end
  end

  def port = @port ||= Integer(log[/listening on http:\S+:(\d+)$/, 1])

  def admin_port = @admin_port ||= Integer(await_log(/admin port on http:\S+:(\d+)/)[1])

  def token = File.read(path("admin-#{admin_port}.token"))

  def connect = Client.new(port)

  def request(target, port: self.port, **options)
    client = Client.new(port)
    client.request(target, **options)
  ensure
    client&.close
  end

  def admin(target, **options) = request(target, port: admin_port, **options)

  def authorized = { "Authorization" => "Bearer #{token}" }

  def stats = admin("/stats").json

  def worker = stats["workers"].first

  def serving_pids = stats["workers"].filter_map { _1["pid"] if _1["state"] == "serving" }

  def await_worker(**figures) = eventually(figures.inspect) { worker.slice(*figures.keys.map(&:to_s)) == figures.transform_keys(&:to_s) }

  # Requests to /wait?NAME return once this is called.
  def open_gate(name) = write("gate-#{name}", "")

  def signal(name) = Process.kill(name, @pid)

  def exit_status = eventually("the server's exit") { Process.wait2(@pid, Process::WNOHANG) }.last.exitstatus

  def destroy
    Process.kill(:KILL, -@pid) if @pid
  rescue Errno::ESRCH
    nil
  ensure
    FileUtils.rm_rf(@folder)
  end
end

# The base of every end-to-end test. Whatever a test starts or connects is cleaned up after it.
class ServerTest < Minitest::Test
  def new_server = Server.new.tap { (@servers ||= []) << _1 }

  def start(...) = new_server.start(...)

  def connect(to = server) = to.connect.tap { (@clients ||= []) << _1 }

  def teardown
    @clients&.each(&:close)
    logs = [*@servers, *Server::SHARED.values].select { File.exist?(_1.path("log")) }.map(&:log)
    logs.each { warn _1.lines.grep_v(/\sfrom /).last(20).join } unless passed?
  ensure
    @servers&.each(&:destroy)
  end
end
