# frozen_string_literal: true

module Prong
  module Server
    # A request that the mold makes of the application, with no connection behind it.
    module WarmUp
      def self.request(application, target)
        env = environment(target)
        status, headers, body = application.call(env)
        body.each(&:itself) if body.respond_to?(:each)
        Server.log "warmup #{target}: the application answered #{status}" if status.to_i >= 400
      ensure
        body.close if body.respond_to?(:close)
        Server.response_finished(env["rack.response_finished"], env, status, headers, $!)
      end

      def self.environment(target)
        path, query = target.b.split("?", 2)
        Server.environment_template(false).compact.merge(
          "PATH_INFO" => path, "QUERY_STRING" => query || "".b, "REQUEST_URI" => target.b, "REMOTE_ADDR" => "127.0.0.1",
          "HTTP_HOST" => "localhost", "rack.hijack?" => false, "rack.response_finished" => [], "prong.warmup" => true
        )
      end
    end
  end
end
