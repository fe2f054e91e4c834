# frozen_string_literal: true

module Prong
  module Server
    # Sequel leaves forks to the application, and fails a query on a connection that it finds closed. So the server
    # empties its pools. A SQLite database in memory ends with its connection, so each child gets a copy of that.
    module SequelDatabases
      @databases = []
      @images = []
      @restored = []

      class << self
        # Once, in a process that is about to fork molds or workers.
        def close
          return unless loaded?

          # Sequel::DATABASES leaves out those with `keep_reference: false`. One that failed to initialize has no pool.
          @databases = ObjectSpace.each_object(::Sequel::Database).select(&:pool)
          @images = @databases.flat_map { |database| images_of(database) }
          (@databases - @images.map(&:first)).each(&:disconnect)
        end

        # In each child. A thread of the parent's may have connected again since.
        def reopen
          return unless loaded?

          (::Sequel::DATABASES | @databases).each(&:disconnect)
          @restored = @images.map { |database, shard, image| database.synchronize(shard) { it.deserialize(image) } }
        end

        private

        def loaded? = !Object.autoload?(:Sequel) && defined?(::Sequel::Database)

        # Some versions of SQLite make up a file name for a database that was restored.
        def in_memory?(connection) = connection.filename.to_s.empty? || @restored.include?(connection)

        def images_of(database)
          return [] unless database.adapter_scheme == :sqlite

          any_in_memory = false
          database.pool.all_connections { |connection| any_in_memory ||= in_memory?(connection) }
          return [] unless any_in_memory

          Server.log "each worker gets its own copy of a SQLite database in memory; with workers = 0 there is only one"
          database.servers.filter_map do |shard|
            database.synchronize(shard) { |connection| [database, shard, connection.serialize] if in_memory?(connection) }
          end
        end
      end
    end
  end
end
