# frozen_string_literal: true

require_relative "application"
require_relative "server/empty_input"
require_relative "server/sequel_databases"
require_relative "server/stream"

module Prong
  # The Ruby half of the server. server/worker/ calls these methods, and defines `log`, `report` and the handles.
  module Server
    HIJACKED = ObjectSpace::WeakMap.new
    HIJACK_RECHECK_SECONDS = 0.02
    # What each hook gets once the time for its kind is up.
    LATE_HOOK_SECONDS = 0.5

    class << self
      def publish_addresses(*addresses)
        Prong.instance_exec { @urls, @admin_url, @admin_token_file = addresses.map(&:freeze) }
      end

      def load_application(rackup, multiprocess)
        @multiprocess = multiprocess
        $stdout.sync = true
        use_bundle(File.dirname(rackup))
        require "rack"
        require "stringio"
        require "uri" if Rack.release.to_i < 3 # It counts on the server to have loaded this.
        application, = Rack::Builder.parse_file(rackup) # Rack 2 adds its options.
        raise TypeError, "#{rackup} runs #{application.class}, which has no `call`" unless application.respond_to?(:call)

        application
      end

      # The keys with no value yet get one for each request, and are here so that no copy has to grow for them.
      def environment_template(threaded, software)
        template = {
          "REQUEST_METHOD" => nil, "SCRIPT_NAME" => -ENV.fetch("SCRIPT_NAME", ""), "PATH_INFO" => nil, "QUERY_STRING" => nil,
          "REQUEST_PATH" => nil, "REQUEST_URI" => nil, "SERVER_NAME" => "localhost", "SERVER_PORT" => "80",
          "SERVER_PROTOCOL" => nil, "SERVER_SOFTWARE" => -software, "GATEWAY_INTERFACE" => "CGI/1.2", "REMOTE_ADDR" => nil,
          "HTTP_HOST" => nil, "rack.url_scheme" => "http", "rack.input" => EmptyInput.new, "rack.errors" => $stderr,
          "rack.version" => [1, 6].freeze, "rack.multithread" => threaded, "rack.multiprocess" => @multiprocess,
          "rack.run_once" => false, "rack.hijack?" => true, "rack.hijack" => nil, "rack.early_hints" => nil,
          "rack.after_reply" => nil, "rack.response_finished" => nil
        }
        # Until 3.1, Rack had the protocol here too.
        template["HTTP_VERSION"] = nil if (Rack.release.split(".").map(&:to_i) <=> [3, 1]).negative?
        @environment_template = template.dup
        template
      end

      def warm_up(application, paths)
        require_relative "server/warm_up"
        paths.split.each { |target| reporting("warmup #{target}") { WarmUp.request(application, @environment_template, target) } }
      end

      # For `prong check`, whether or not the application has loaded.
      def check_gems
        return unless $LOADED_FEATURES.any?(%r{/bundler/setup\.rb\z})

        require_relative "server/gem_check"
        blocking = GemCheck.new(::Bundler.definition, ENV.fetch("RACK_ENV")).report
        raise LoadError, "the application needs gems that cannot load: #{blocking.join(', ')}", [] if blocking.any?
      end

      def before_fork = run_hooks(:before_fork)

      def close_databases = SequelDatabases.close

      def reopen_databases = SequelDatabases.reopen

      def log_stray_threads
        (Thread.list - [Thread.current]).each do |thread|
          next if thread.thread_variable_get(:fork_safe) # Its library starts another in each child.

          log "the thread #{thread.name || thread.inspect} was started while the application loaded, " \
              "and will not exist in the workers; start it in Prong.after_fork, or set workers = 0"
        end
      end

      def after_fork = run_hooks(:after_fork)

      # A hook that is still running when the time is up is interrupted, so that the later ones get their turn.
      def run_last_hooks(event, milliseconds)
        return if HOOKS[event].empty?

        watchdog = watch(Thread.current, milliseconds / 1000.0)
        HOOKS[event].each { |hook| reporting(event.name) { hook.call } }
      ensure
        watchdog&.kill&.join
      end

      def await_hijacked(milliseconds)
        deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond) + milliseconds
        # A socket that the application has merely dropped is not worth waiting for.
        GC.start if open_hijacked.any?
        while (count = open_hijacked.size).positive?
          if Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond) >= deadline
            break log("hijacked sockets cut: #{count}")
          end

          sleep HIJACK_RECHECK_SECONDS
        end
      end

      def close_hijacked = open_hijacked.each(&:close)

      def log_backtraces
        Thread.list.each do |thread|
          frames = thread.backtrace
          next if thread == Thread.current || frames.nil? || frames.empty?

          log "the thread #{thread.name || thread.inspect} is at:"
          frames.each { |frame| log "    #{frame}" }
        end
      end

      def string_input(contents) = StringIO.new(contents)

      def file_input(descriptor) = File.for_fd(descriptor, "rb")

      def wrap_socket(descriptor, local, unread, hidden_peer)
        socket = (local ? UNIXSocket : TCPSocket).for_fd(descriptor)
        name_peer(socket, Addrinfo.new(hidden_peer, nil, :STREAM)) if hidden_peer
        socket.ungetbyte(unread) unless unread.empty?
        HIJACKED[socket] = true
        socket
      end

      # Rack 2 lets headers be anything that yields names and values, so a name may come twice.
      def header_table(headers)
        table = {}
        headers.each { |name, value| (table[name] ||= []).concat(Array(value)) }
        table
      end

      # An open File need not be at its start, and its name may be another file's by now.
      def path_of(body)
        return body.to_path unless body.is_a?(File)

        "/proc/self/fd/#{body.fileno}" if body.stat.file? && body.pos.zero?
      end

      def stream_by_each(body, writer, _env) = body.each { |part| writer.write(part) unless part.nil? }

      def stream_by_call(body, writer, env) = Stream.new(env["rack.input"], writer).serve(body)

      def run_hijacker(hijacker, socket)
        hijacker.call(socket)
        socket = nil
      ensure
        socket&.close
      end

      def run_callbacks(env, *outcome)
        env["rack.after_reply"]&.each { |callback| reporting("rack.after_reply") { callback.call } }
        env["rack.response_finished"]&.reverse_each do |callback|
          reporting("rack.response_finished") { callback.call(env, *outcome) }
        end
      end

      private

      def name_peer(socket, address)
        family = address.ipv6? ? "AF_INET6" : "AF_INET"
        socket.define_singleton_method(:remote_address) { address }
        socket.define_singleton_method(:peeraddr) { |*| [family, address.ip_port, address.ip_address, address.ip_address] }
      end

      def watch(thread, seconds)
        Thread.new do
          sleep [seconds, LATE_HOOK_SECONDS].max
          loop do
            thread.raise("the hook was interrupted, because the worker is running out of time to stop")
            sleep LATE_HOOK_SECONDS
          end
        end
      rescue ThreadError
        nil # The hooks run all the same.
      end

      def open_hijacked = HIJACKED.keys.reject(&:closed?)

      def run_hooks(event)
        HOOKS[event].each do |hook|
          hook.call
          end_if_copy
        end
      end

      def use_bundle(folder)
        gemfile = File.join(folder, "Gemfile")
        ENV["BUNDLE_GEMFILE"] ||= gemfile if File.file?(gemfile)
        require "bundler/setup" if ENV["BUNDLE_GEMFILE"]
      end

      # One failing callback must not cost the others their turn.
      def reporting(context)
        yield
        end_if_copy
      rescue StandardError, ScriptError => e
        report(context, e)
      end
    end
  end
end
