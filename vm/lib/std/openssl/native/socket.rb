# frozen_string_literal: true

module OpenSSL
  module SSL
    # The private methods after `initialize` are what vm/ext/openssl/tls_callbacks.c calls.
    class SSLSocket
      undef_method :initialize_copy

      def initialize(io, context = nil, sync_close: false)
        context ||= SSLContext.new
        raise TypeError, "wrong argument type #{context.class} (expected OpenSSL::SSL::SSLContext)" unless SSLContext === context
        raise TypeError, "wrong argument type #{io.class} (expected File)" unless IO === io

        context.setup
        __attach(io, context)
        @io = io
        @context = context
        @sync_close = sync_close
        super()
      end

      private

      def __verify(passed, store_context)
        if passed && @context.verify_hostname && store_context.error_depth == 0 && !__server? && !__named?(store_context.current_cert)
          store_context.error = X509::V_ERR_HOSTNAME_MISMATCH
          return X509::Verification.ask(@context.verify_callback, false, store_context) || false
        end
        X509::Verification.ask(@context.verify_callback, passed, store_context)
      end

      # Without a name there is nothing to compare: net/http then calls post_connection_check with the address.
      def __named?(certificate)
        return SSL.verify_certificate_identity(certificate, @hostname) if @hostname

        warn "verify_hostname requires hostname to be set", uplevel: 0 if $VERBOSE
        true
      end

      def __choose_context(name)
        context = @context.servername_cb&.call([self, name])
        return if context.nil?
        raise ArgumentError, "servername_cb must return an OpenSSL::SSL::SSLContext object or nil" unless SSLContext === context

        context.setup
        @context = context
      end

      # The offer is names, each after its length, as OpenSSL has checked. The answer is an offset in it.
      def __choose_protocol(offer)
        offsets = {}
        offset = 0
        while (length = offer.getbyte(offset))
          offsets[offer.byteslice(offset + 1, length)] ||= offset
          offset += length + 1
        end
        choice = @context.alpn_select_cb.call(offsets.keys.map(&:dup))
        raise TypeError, "no implicit conversion of #{choice.inspect} into String" unless choice.respond_to?(:to_str)

        offsets.fetch(choice.to_str.b) { raise SSLError, "the client did not offer the protocol #{choice.inspect}" }
      end

      def __choose_identity
        @context.client_cert_cb&.call(self)
      rescue StandardError
        warn "exception in client_cert_cb is ignored", uplevel: 0
      end

      def __find_session(id) = @context.session_get_cb&.call([self, id])
      def __session_made(session) = @context.session_new_cb&.call([self, session])
      def __session_removed(session) = @context.__send__(:__session_removed, session)
      def __log_key(line) = @context.keylog_cb&.call([self, line])
      def __handshake_started = @context.renegotiation_cb&.call(self)

      def __peer_address
        @io.respond_to?(:remote_address) ? @io.remote_address.inspect_sockaddr : "(null)"
      rescue SystemCallError, IOError
        "(null)"
      end
    end
  end
end
