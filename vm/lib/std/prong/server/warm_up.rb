# frozen_string_literal: true

module Prong
  module Server
    # A request that the mold makes of the application, with no connection behind it.
    module WarmUp
      def self.request(application, template, target)
        env = environment(template, target)
        status, headers, body = application.call(env)
        body.each(&:itself) if body.respond_to?(:each)
        Server.log "warmup #{target}: the application answered #{status}" if status.to_i >= 400
      ensure
        body.close if body.respond_to?(:close)
        Server.run_callbacks(env, status, headers, $!)
      end

      def self.environment(template, target)
        path, query = target.b.split("?", 2)
        template.compact.merge(
          "REQUEST_METHOD" => "GET".b, "PATH_INFO" => path, "REQUEST_PATH" => path, "QUERY_STRING" => query || "".b,
          "REQUEST_URI" => target.b, "SERVER_PROTOCOL" => "HTTP/1.1".b, "REMOTE_ADDR" => "127.0.0.1".b,
          "HTTP_HOST" => "localhost".b, "SERVER_NAME" => "localhost".b, "rack.hijack?" => false, "rack.after_reply" => [],
          "rack.response_finished" => [], "prong.warmup" => true
        )
      end
    end
  end
end
