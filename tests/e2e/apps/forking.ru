# Every way in which an application forks. A child reports through a pipe, or by its exit status.
require "json"
require "socket"
require "timeout"

def in_child
  IO.pipe do |reader, writer|
    pid = fork { writer.write(JSON.generate(yield)) }
    writer.close
    JSON.parse(reader.read).tap { Process.wait(pid) }
  end
end

def use_threads
  Timeout.timeout(30) { 3.times { sleep 0.001 } }
  Array.new(4) { |number| Thread.new { number } }.sum(&:value)
end

def descriptors = Dir.glob("/proc/self/fd/*").filter_map { File.readlink(it) if File.symlink?(it) }

def inventory
  { "descriptors" => descriptors.grep(/\Asocket:|\Aanon_inode:|access\.log/), "threads" => Dir.children("/proc/self/task").size,
    "figures" => File.read("/proc/self/maps").include?("prong-figures"), "sum" => use_threads }
end

# Forks without a block, and lets the child return to the server.
def fall_through(place)
  pid = fork or return
  print "#{place}: the child ended with #{Process.wait2(pid).last.exitstatus}\n"
end

INVENTORIES = { "boot" => in_child { inventory } }
fall_through("boot")
%i[before_fork after_fork on_drain on_shutdown].each do |hook|
  Prong.send(hook) { INVENTORIES[hook] = in_child { inventory } }
  Prong.send(hook) { fall_through(hook) }
  Prong.send(hook) { print "#{hook}: the child left with #{Process.wait2(fork || exit(7)).last.exitstatus}\n" }
  Prong.send(hook) { print "#{hook}: the last hook ran\n" }
end

ROUTES = {
  "/" => ->(_env) { "up" },
  "/inventories" => lambda { |_env|
    INVENTORIES["request"] = in_child { inventory }
    INVENTORIES["thread"] = Thread.new { in_child { inventory } }.value
    INVENTORIES["popen"] = IO.popen("-") { |pipe| pipe ? JSON.parse(pipe.read) : print(JSON.generate(inventory)) }
    INVENTORIES["daemon"] = in_child { Process.daemon(true, true) && inventory }
    JSON.generate(INVENTORIES)
  },
  "/return" => ->(_env) { fall_through("request") || "once" },
  "/exit" => lambda { |_env|
    next Process.wait2($child).last.exitstatus.to_s if ($child = fork)

    at_exit { print "at_exit ran in the child\n" }
    exit 7
  },
  "/signal" => lambda { |env|
    IO.pipe do |reader, writer|
      pid = fork do
        writer.puts
        sleep
      rescue SignalException => e
        writer.write(Signal.signame(e.signo))
      end
      writer.close
      reader.gets
      Process.kill(env["QUERY_STRING"], pid)
      reader.read.tap { Process.wait(pid) }
    end
  },
  "/collections" => lambda { |_env|
    GC.disable
    statuses = Array.new(20) do
      count = GC.count
      pid = fork or exit!(GC.count == count)
      GC.start(full_mark: false)
      Process.wait2(pid).last
    end
    GC.enable
    statuses.count(&:success?).to_s
  },
  "/own" => lambda { |_env|
    TCPServer.open("127.0.0.1", 0) do |listener|
      TCPSocket.open("127.0.0.1", listener.addr[1]) { |socket| in_child { socket.puts("from the child") } }
      accepted = listener.accept
      accepted.gets.tap { accepted.close }
    end
  },
  "/late_hijack" => ->(env) { in_child { env["rack.hijack"].call rescue $!.message } },
  "/hijack" => lambda { |env|
    socket = env["rack.hijack"].call
    fork do
      socket.write("HTTP/1.1 200 OK\r\n\r\nfrom the child")
      socket.close
      sleep
    end
    socket.close
    ""
  }
}.freeze

run ->(env) { [200, {}, [ROUTES.fetch(env["PATH_INFO"]).call(env)]] }
