# frozen_string_literal: true

module Prong
  module Server
    # Sequel leaves forks to the application, and fails a query on a connection that it finds closed. So the server
    # empties its pools. A SQLite database in memory ends with its connection, so each child gets a copy of that.
    module SequelDatabases
      SQLITE_DONE = 101

      @databases = []
      @images = []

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
          @images.each { |database, shard, image| database.synchronize(shard) { restore(it, image) } }
        end

        private

        def loaded? = !Object.autoload?(:Sequel) && defined?(::Sequel::Database)

        def in_memory?(connection) = connection.filename.to_s.empty?

        # Through a file, since only the newest versions of the gem can load a database from a String.
        def with_scratch_database(image)
          require "tempfile"
          Tempfile.create("prong-sqlite", binmode: true) do |file|
            file.write(image)
            file.close
            ::SQLite3::Database.new(file.path) { yield it }
            File.binread(file.path)
          end
        end

        def image_of(connection) = with_scratch_database("") { copy(connection, it) }

        def restore(connection, image) = with_scratch_database(image) { copy(it, connection) }

        def copy(from, to)
          backup = ::SQLite3::Backup.new(to, "main", from, "main")
          status = backup.step(-1)
          backup.finish
          raise "SQLite could not copy a database in memory: status #{status}" unless status == SQLITE_DONE
        end

        def images_of(database)
          return [] unless database.adapter_scheme == :sqlite

          any_in_memory = false
          database.pool.all_connections { |connection| any_in_memory ||= in_memory?(connection) }
          return [] unless any_in_memory

          Server.log "each worker gets its own copy of a SQLite database in memory; with workers = 0 there is only one"
          database.servers.filter_map do |shard|
            database.synchronize(shard) { |connection| [database, shard, image_of(connection)] if in_memory?(connection) }
          end
        end
      end
    end
  end
end
