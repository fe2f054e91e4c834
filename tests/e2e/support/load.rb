# frozen_string_literal: true

require_relative "server"

# For tests of what the supervisor does while requests keep coming.
module UnderLoad
  def application(answer, prelude = "") = "#{prelude}\nrun ->(env) { [200, {}, [#{answer}]] }\n"

  def start_with(source, ...)
    server = new_server
    server.start(server.write("config.ru", source), ...)
  end

  # Keeps requests going, on kept-alive and new connections, while the block runs. Any lost request raises.
  def under_load(server)
    running = true
    threads = [{}, {}, { "Connection" => "close" }].map do |headers|
      Thread.new do
        client = nil
        statuses = []
        while running || statuses.empty?
          response = (client ||= server.connect).request("/", headers:)
          statuses << response.status
          client = client.close if response["connection"] == "close"
          sleep 0.001
        end
        client&.close
        statuses
      end
    end
    yield
    running = false
    assert_equal [200], threads.flat_map(&:value).uniq
  end
end
