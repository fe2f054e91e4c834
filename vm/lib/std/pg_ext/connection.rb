# frozen_string_literal: true

module PG
  # The gem has each method that waits twice: its sync_ form blocks inside libpq. Here both forms wait in the VM.
  class Connection
    include Constants

    class << self
      def connect_start(*settings, &block)
        connection = allocate
        connection.__send__(:reset_start2, parse_connect_args(*settings))
        block ? __lend(connection, &block) : connection
      end

      def sync_connect(*settings, &block)
        connection = connect_start(*settings)
        connection.__send__(:__finish_connecting)
        connection.set_default_encoding
        block ? __lend(connection, &block) : connection
      end

      def sync_ping(*settings)
        reader, writer = UNIXSocket.pair
        __start_ping(parse_connect_args(*settings), writer.fileno)
        reader.readbyte
      ensure
        [reader, writer].compact.each(&:close)
      end

      def quote_ident(names)
        TextEncoder::Identifier.new.__encode(names, String === names ? names.encoding : Encoding::BINARY)
      end

      private

      def __lend(connection)
        yield connection
      ensure
        connection.finish unless connection.finished?
      end
    end

    %i[exec exec_params exec_prepared prepare describe_prepared describe_portal get_last_result].each do |name|
      alias_method name, :"async_#{name}"
      alias_method :"sync_#{name}", :"async_#{name}"
    end
    alias async_query async_exec
    alias close finish
    alias reset_poll connect_poll

    def reset_start = reset_start2(self.class.parse_connect_args(conninfo_hash.compact))

    def sync_reset
      reset_start
      __finish_connecting
      self
    end

    def sync_cancel = async_cancel
    def port = __port.to_s.empty? ? DEF_PGPORT : __port.to_i
    def tty = +""
    def socket = socket_io.fileno
    def protocol_version = __protocol_version.nonzero? || __lost("PQprotocolVersion() can't get protocol version")
    def server_version = __server_version.nonzero? || __lost("PQserverVersion() can't get server version")
    def quote_ident(names) = TextEncoder::Identifier.new.__encode(names, internal_encoding)

    def sync_encrypt_password(password, user, algorithm = nil)
      __encrypt_password(password, user, algorithm || __select("SHOW password_encryption"))
    end

    def sync_isnonblocking = @nonblocking || false

    def sync_setnonblocking(state)
      raise ArgumentError, "Boolean value expected" unless state == true || state == false

      status
      @nonblocking = state
      __defer_flush(state && !@flush_data)
      nil
    end

    def sync_flush = @nonblocking ? __try_flush : async_flush

    def discard_results
      return unless transaction_status == PQTRANS_ACTIVE || transaction_status == PQTRANS_UNKNOWN

      socket_io
      __skip_results
    end

    def wait_for_notify(timeout = nil)
      notification = __await_notification(timeout) or return
      channel, pid, payload = notification.values_at(:relname, :be_pid, :extra)
      yield channel, pid, payload.empty? ? nil : payload if block_given?
      channel
    end
    alias notifies_wait wait_for_notify

    def sync_put_copy_data(data, encoder = nil)
      encoder = encoder ? PG.__expect(encoder, Coder) : @encoder_for_put_copy_data
      queued = __put_copy_data(encoder ? encoder.__encode(data, internal_encoding) : data)
      async_flush unless @nonblocking
      queued
    end

    def sync_put_copy_end(failure = nil)
      queued = __put_copy_end(failure)
      async_flush unless @nonblocking
      queued
    end

    def sync_get_copy_data(async = false, decoder = nil)
      decoder = decoder ? PG.__expect(decoder, Coder) : @decoder_for_get_copy_data
      row = async ? __get_copy_data : __await_copy_data
      return row unless row && decoder

      encoding = internal_encoding
      decoder.__decode(decoder.format == 0 ? row.force_encoding(encoding) : row, 0, 0, encoding)
    end

    attr_reader :encoder_for_put_copy_data, :decoder_for_get_copy_data

    def encoder_for_put_copy_data=(encoder)
      @encoder_for_put_copy_data = encoder && PG.__expect(encoder, Coder)
    end

    def decoder_for_get_copy_data=(decoder)
      @decoder_for_get_copy_data = decoder && PG.__expect(decoder, Coder)
    end

    def type_map_for_queries = @type_map_for_queries || TypeMap::ALL_STRINGS
    def type_map_for_results = @type_map_for_results || TypeMap::ALL_STRINGS
    def field_name_type = @symbol_names ? :symbol : :string

    def type_map_for_queries=(map)
      @type_map_for_queries = PG.__type_map(map)
      __reconfigure
    end

    def type_map_for_results=(map)
      @type_map_for_results = PG.__type_map(map)
      __reconfigure
    end

    def field_name_type=(type)
      @symbol_names = PG.__symbol_names?(type)
      __reconfigure
    end

    def set_notice_receiver(&receiver)
      previous, @notice_receiver = @notice_receiver, receiver
      __route_notices
      previous
    end

    def set_notice_processor(&processor)
      previous, @notice_processor = @notice_processor, processor
      __route_notices
      previous
    end

    def trace(stream)
      raise ArgumentError, "stream does not respond to method: fileno" unless stream.respond_to?(:fileno)

      __trace(stream.fileno || raise(ArgumentError, "can't get file descriptor from stream"))
    end

    private

    def flush_data=(enabled)
      @flush_data = enabled
      __defer_flush(@nonblocking && !enabled)
    end

    def __lost(message) = raise(ConnectionBad.new(message, connection: self))
    def __borrow_socket(descriptor) = BasicSocket.for_fd(descriptor).tap { it.autoclose = false }

    def __reconfigure
      __configure(*[@type_map_for_queries, @type_map_for_results].map { it unless it.equal?(TypeMap::ALL_STRINGS) }, @symbol_names)
    end

    def __route_notices
      processor = @notice_processor
      __handle_notices(@notice_receiver || (proc { processor.call(it.error_message) } if processor))
    end

    def __finish_connecting
      polling_loop(:connect_poll)
      sync_setnonblocking(false)
    end

    def __await_copy_data
      while (row = __get_copy_data) == false
        __await_input
      end
      row
    end

    def __skip_results
      while (status = __skip_result)
        case status
        when PGRES_COPY_IN, PGRES_COPY_BOTH then async_flush until __put_copy_end("COPY terminated by new query or discard_results")
        when PGRES_COPY_OUT then nil while __await_copy_data
        end
      end
      true
    rescue ConnectionBad
      false
    end

    # The first value of a query of the driver's own, which the program's type maps do not see.
    def __select(sql, parameters = nil, format = 0)
      __configure(nil, nil, false)
      async_exec_params(sql, parameters, format) { it.getvalue(0, 0) if it.ntuples > 0 }
    ensure
      __reconfigure
    end
  end
end
