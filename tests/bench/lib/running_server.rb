# frozen_string_literal: true

require "json"
require "net/http"
require "open3"
require "securerandom"

# A server's processes, and the ways to load and measure them.
class RunningServer
  BOOT_SECONDS = 120
  STOP_SECONDS = 10
  POLL_SECONDS = 0.005
  MILLISECONDS = { "us" => 0.001, "ms" => 1, "s" => 1000 }.freeze
  TOKEN = SecureRandom.hex

  Load = Struct.new(:requests, :rate, :p99_ms)

  def self.now = Process.clock_gettime(Process::CLOCK_MONOTONIC)

  # The cores that this process may use.
  def self.cores
    File.read("/proc/self/status")[/^Cpus_allowed_list:\s*(\S+)/, 1].split(",").flat_map do |span|
      Range.new(*span.split("-").map(&:to_i).minmax).to_a
    end
  end

  attr_reader :boot_ms, :port
  # Where `load` and `curl` go.
  attr_writer :origin

  def initialize(name, environment, command, port:, admin_port:, folder:, pinned:)
    cores = RunningServer.cores
    raise BenchError, "this needs two cores: one for the server and one for wrk" if pinned && cores.size < 2

    server_pin, @client_pin = pinned ? cores.values_at(0, -1).map { |core| ["taskset", "-c", core.to_s] } : [[], []]
    @name = name
    @port = port
    @origin = "http://127.0.0.1:#{port}"
    @admin_port = admin_port
    @log = File.join(folder, "log")
    @started = RunningServer.now
    @waiter = Process.detach(spawn(environment, *server_pin, *command, chdir: folder, in: File::NULL, %i[out err] => @log))
  end

  def await
    deadline = RunningServer.now + BOOT_SECONDS
    begin
      Net::HTTP.new("127.0.0.1", @port, nil).get("/")
    rescue SystemCallError, EOFError, Net::ReadTimeout
      fail_with("it did not start") if @waiter.join(POLL_SECONDS) || RunningServer.now > deadline
      retry
    end
    @boot_ms = (RunningServer.now - @started) * 1000
  end

  def stop
    family = processes
    signal(:TERM, @waiter.pid) if @waiter.alive?
    family.each { |pid| signal(:KILL, pid) } unless @waiter.join(STOP_SECONDS)
    @waiter.join
  end

  def load(seconds, path = "/")
    report, status = Open3.capture2e(*@client_pin, "wrk", "-t1", "-c16", "-d#{seconds}s", "--timeout", "30s", "--latency",
                                     "#{@origin}#{path}")
    fail_with("wrk saw errors:\n#{report}") if !status.success? || report.match?(/Socket errors|Non-2xx|^\s*0 requests in/)
    p99, unit = report.match(/^\s*99%\s+([\d.]+)(\w+)/).captures
    Load.new(Integer(report[/(\d+) requests in/, 1]), Float(report[%r{Requests/sec:\s*(\S+)}, 1]), Float(p99) * MILLISECONDS.fetch(unit))
  end

  def load_until(requests, path = "/")
    requests -= load(1, path).requests while requests.positive?
  end

  # Keeps wrk going while the block runs, and returns how many requests it made and how many went wrong.
  def tally_while
    Open3.popen2e("wrk", "-t1", "-c16", "-d600s", "--timeout", "30s", "http://127.0.0.1:#{@port}/") do |_, output, wrk|
      begin
        yield
      ensure
        signal(:INT, wrk.pid)
      end
      report = output.read
      errors = report.lines.grep(/Socket errors/).join.scan(/\d+/).sum(&:to_i) + report[/Non-2xx.*: (\d+)/, 1].to_i
      [Integer(report[/(\d+) requests in/, 1]), errors]
    end
  end

  # Signals Prong's supervisor, and waits until the generation that this starts serves.
  def advance(name, generation)
    await_log(": ready: ")
    signal(name, @waiter.pid)
    await_log("generation #{generation} serves")
  end

  # Kills Prong's only worker, and returns the milliseconds until a request is answered again.
  def revival_ms(path)
    worker = processes.last
    started = RunningServer.now
    signal(:KILL, worker)
    Thread.pass until read_proc("/proc/#{worker}/stat").match?(/\A\z|\) Z/)
    latencies(path) { false }
    (RunningServer.now - started) * 1000
  end

  # Asks one request after another for as long as the block says, and returns each one's milliseconds.
  def latencies(path)
    Net::HTTP.start("127.0.0.1", @port, nil) do |http|
      times = []
      loop do
        started = RunningServer.now
        response = http.get(path)
        fail_with("#{path} gave #{response.code}") unless response.code == "200"
        times << (RunningServer.now - started) * 1000
        break times unless yield
      end
    end
  end

  def get(path) = Net::HTTP.new("127.0.0.1", @port, nil).get(path).body

  def admin(path)
    response = Net::HTTP.new("127.0.0.1", @admin_port, nil).get(path)
    response.code == "200" ? response.body : fail_with("#{path} gave #{response.code}")
  end

  # In a process of its own, so that reading it does not hold up this one's other threads.
  def discard_dump
    system("curl", "-sSf", "--noproxy", "*", "-o", File::NULL, "-H", "Authorization: Bearer #{TOKEN}",
           "http://127.0.0.1:#{@admin_port}/objectspace/dump") or fail_with("the dump failed")
  end

  def worker(path) = JSON.parse(admin(path)).dig("workers", 0)

  # Returns the bytes that went up and came down.
  def curl(path, *flags)
    report, status = Open3.capture2e("curl", "-sSfk", "--noproxy", "*", "-o", File::NULL, "-w", "%{size_upload} %{size_download}",
                                     *flags, "#{@origin}#{path}")
    status.success? ? report.split.map { |size| Integer(size) } : fail_with(report)
  end

  def worker_mib(field) = Integer(read_proc("/proc/#{worker("/stats").fetch("pid")}/status")[/^#{field}:\s*(\d+)/, 1]) / 1024.0

  def pss_mib
    processes.sum { |pid| read_proc("/proc/#{pid}/smaps_rollup")[/^Pss:\s*(\d+)/, 1].to_i } / 1024.0
  end

  private

  def await_log(text)
    deadline = RunningServer.now + BOOT_SECONDS
    until File.read(@log).include?(text)
      fail_with("it never logged #{text.inspect}") if RunningServer.now > deadline
      sleep POLL_SECONDS
    end
  end

  def processes(pid = @waiter.pid)
    children = Dir.glob("/proc/[0-9]*/status").select { |file| read_proc(file).match?(/^PPid:\s*#{pid}$/) }
    [pid, *children.flat_map { |file| processes(Integer(file[/\d+/])) }]
  end

  def read_proc(file)
    File.binread(file)
  rescue Errno::ENOENT, Errno::ESRCH
    ""
  end

  def signal(name, pid)
    Process.kill(name, pid)
  rescue Errno::ESRCH
    nil
  end

  def fail_with(message)
    raise BenchError, "#{@name}: #{message}\n#{File.readlines(@log).last(20).join}"
  end
end
