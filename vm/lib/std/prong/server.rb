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

    class << self
      def publish_addresses(*addresses)
        Prong.instance_exec { @urls, @admin_url, @admin_token_file = addresses.map(&:freeze) }
      end

      def load_application(rackup)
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
      def environment_template(threaded)
        template = {
          "REQUEST_METHOD" => "GET", "SCRIPT_NAME" => "", "PATH_INFO" => nil, "QUERY_STRING" => nil,
          "REQUEST_URI" => nil, "SERVER_NAME" => "localhost", "SERVER_PORT" => "80", "SERVER_PROTOCOL" => "HTTP/1.1",
          "REMOTE_ADDR" => nil, "HTTP_HOST" => nil, "rack.url_scheme" => "http", "rack.input" => EmptyInput.new.freeze,
          "rack.errors" => $stderr, "rack.hijack?" => true, "rack.hijack" => nil, "rack.early_hints" => nil,
          "rack.response_finished" => nil
        }
        return template if Rack.release.to_i >= 3

        template.merge("rack.version" => Rack::VERSION, "rack.multithread" => threaded, "rack.multiprocess" => true,
                       "rack.run_once" => false)
      end

      def warm_up(application, paths)
        require_relative "server/warm_up"
        paths.split.each { |target| reporting("warmup #{target}") { WarmUp.request(application, target) } }
      end

      def before_fork = run_hooks(:before_fork)

      def close_databases = SequelDatabases.close

      def reopen_databases = SequelDatabases.reopen

      def log_stray_threads
        (Thread.list - [Thread.current]).each do |thread|
          next if thread.thread_variable_get(:fork_safe) # Its library starts another in each child.

          log "the thread #{thread.name || thread.inspect} was started while the application loaded, " \
              "and will not exist in the workers; start it in Prong.after_fork"
        end
      end

      def after_fork = run_hooks(:after_fork)

      def on_drain
        HOOKS[:on_drain].each { |hook| reporting("on_drain") { hook.call } }
      end

      def await_hijacked(milliseconds)
        deadline = Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond) + milliseconds
        # A socket that the application has merely dropped is not worth waiting for.
        GC.start if open_hijacked.any?
        while (count = open_hijacked.size).positive?
          if Process.clock_gettime(Process::CLOCK_MONOTONIC, :millisecond) >= deadline
            break log("timeout.drain has passed; hijacked sockets cut: #{count}")
          end

          sleep HIJACK_RECHECK_SECONDS
        end
      end

      def close_hijacked = open_hijacked.each(&:close)

      def on_shutdown
        HOOKS[:on_shutdown].each { |hook| reporting("on_shutdown") { hook.call } }
      end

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

      def wrap_socket(descriptor, local, unread)
        socket = (local ? UNIXSocket : TCPSocket).for_fd(descriptor)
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

      # A body may yield one buffer again and again, so each part is copied.
      def collect(body)
        parts = []
        body.each { |part| parts << (part.frozen? ? part : part.dup) }
        parts
      end

      def stream_by_each(body, writer, _env) = body.each { |part| writer.write(part) }

      def stream_by_call(body, writer, env) = Stream.new(env["rack.input"], writer).serve(body)

      def run_hijacker(hijacker, socket)
        hijacker.call(socket)
        socket = nil
      ensure
        socket&.close
      end

      def response_finished(callbacks, *outcome)
        callbacks.reverse_each { |callback| reporting("rack.response_finished") { callback.call(*outcome) } }
      end

      private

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
