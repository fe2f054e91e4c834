# frozen_string_literal: true

module OpenSSL
  module SSL
    class SSLErrorWaitReadable < SSLError
      include IO::WaitReadable
    end

    class SSLErrorWaitWritable < SSLError
      include IO::WaitWritable
    end

    class SSLContext
      VERSIONS = { "SSL2" => SSL2_VERSION, "SSL3" => SSL3_VERSION, "TLS1" => TLS1_VERSION, "TLS1_1" => TLS1_1_VERSION,
                   "TLS1_2" => TLS1_2_VERSION, "TLS1_3" => TLS1_3_VERSION }.freeze
      private_constant :VERSIONS

      attr_accessor :cert, :key, :extra_chain_cert, :client_ca, :ca_file, :ca_path, :cert_store, :timeout, :verify_mode,
                    :verify_depth, :verify_callback, :verify_hostname, :client_cert_cb, :session_id_context,
                    :session_get_cb, :session_new_cb, :session_remove_cb, :renegotiation_cb, :alpn_protocols,
                    :alpn_select_cb, :keylog_cb
      alias ssl_timeout timeout
      alias ssl_timeout= timeout=
      undef_method :initialize_copy

      def min_version=(version)
        __set_lowest_version(__version_number(version))
      end

      def max_version=(version)
        __set_highest_version(__version_number(version))
      end

      def ciphers=(list)
        __set_ciphers(__cipher_text(list)) unless list.nil?
      end

      def ciphersuites=(list)
        __set_suites(__cipher_text(list)) unless list.nil?
      end

      def tmp_dh_callback = nil

      def tmp_dh_callback=(callback)
        raise NotImplementedError, "tmp_dh_callback is not available on Prong: use tmp_dh=" if callback
      end

      def add_certificate(certificate, key, chain = nil)
        raise ArgumentError, "private key is needed" if key.respond_to?(:private?) && !key.private?
        raise ArgumentError, "public key mismatch" unless certificate.check_private_key(key)

        __use_identity(certificate, key, chain)
        self
      end

      # Threads that share a context may all come here with their first connection.
      def setup
        return if frozen?

        __setup_lock.synchronize do
          next if frozen?

          __apply_identity
          __apply_trust
          __set_timeout(@timeout) if @timeout
          __set_session_context(@session_id_context) if @session_id_context
          __set_protocols(__protocol_list) if @alpn_protocols
          __complete(@verify_mode || VERIFY_NONE)
        end
      end

      def freeze = tap { setup }

      private

      def __version_number(version)
        return version || 0 if version.nil? || Integer === version

        VERSIONS.fetch(version.to_s) { raise ArgumentError, "unrecognized version #{version.to_s.inspect}" }
      end

      def __cipher_text(list) = Array === list ? list.map { Array === it ? it.first : it }.join(":") : list

      def __apply_identity
        @extra_chain_cert&.each { __add_chain(it) }
        return unless @cert && @key
        raise ArgumentError, "private key is needed" if @key.respond_to?(:private?) && !@key.private?

        __use_identity(@cert, @key, nil)
      end

      def __apply_trust
        __use_store(@cert_store) if @cert_store
        [*@client_ca].each { __add_client_ca(it) }
        __trust_file(@ca_file) if @ca_file
        __trust_folder(@ca_path) if @ca_path
        __set_depth(@verify_depth) if @verify_depth
      end

      def __protocol_list
        @alpn_protocols.map do |name|
          raise SSLError, "Advertised protocol must have length 1..255" unless (1..255).cover?(name.bytesize)

          [name.bytesize, name].pack("Ca*")
        end.join
      end

      def __session_removed(session) = @session_remove_cb&.call([self, session])
    end
  end
end
