# frozen_string_literal: true

class Socket::ResolutionError < SocketError
  attr_reader :error_code
end

# getaddrinfo and getnameinfo. Neither can be interrupted, so a lookup that may use the network runs in a thread of
# its own, which the caller can leave behind.
module Socket::Resolver
  SPECIAL_HOSTS = { "" => "0.0.0.0", "<any>" => "0.0.0.0", "<broadcast>" => "255.255.255.255" }.freeze
  NUMERIC = Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV

  class << self
    # Rows of [packed address, family, type, protocol, canonical name].
    def resolve(host, service, family: nil, type: nil, protocol: nil, flags: nil, timeout: nil)
      query = [host_text(host), service_text(service), family ? Socket::Names.family(family) : 0,
               type ? Socket::Names.type(type) : 0, Socket::Native.integer(protocol || 0)]
      flags = Socket::Native.integer(flags || 0)
      rows = Socket::Native.resolve(*query, flags | Socket::AI_NUMERICHOST)
      if rows == Socket::EAI_NONAME && query[0] && flags.nobits?(Socket::AI_NUMERICHOST)
        rows = in_background(timeout) { Socket::Native.resolve(*query, flags) }
      end
      checked(rows, "getaddrinfo(3)")
    end

    # [host, service]
    def describe(address, flags = NUMERIC)
      return checked(Socket::Native.describe(address, flags), "getnameinfo") if flags.anybits?(Socket::NI_NUMERICHOST)

      checked(in_background(nil) { Socket::Native.describe(address, flags) }, "getnameinfo")
    end

    # ["AF_INET", port, host, address], as IPSocket#addr gives.
    def summary(address, looks_up)
      numeric, port = describe(address)
      host = looks_up ? describe(address, Socket::NI_NUMERICSERV)[0] : numeric.dup
      [Socket::Names.in_full(address.unpack1("S"), "AF_"), port.to_i, host, numeric]
    end

    def looks_up?(choice, default)
      case choice
      when nil then default
      when true, :hostname then true
      when false, :numeric then false
      when Symbol then raise ArgumentError, "invalid reverse_lookup flag: :#{choice}"
      else raise TypeError, "wrong argument type #{choice.class} (expected Symbol)"
      end
    end

    private

    def host_text(host)
      return [host].pack("N").bytes.join(".") if Integer === host

      host.nil? ? nil : Socket::Native.string(host).then { |text| SPECIAL_HOSTS.fetch(text, text) }
    end

    def service_text(service)
      Integer === service ? service.to_s : (Socket::Native.string(service) unless service.nil?)
    end

    def in_background(timeout)
      thread = Thread.new do
        Thread.current.report_on_exception = false
        yield
      end
      thread.join(timeout) or raise IO::TimeoutError, "user specified timeout for name resolution"
      thread.value
    end

    def checked(result, call)
      return result unless Integer === result

      error = Socket::ResolutionError.new("#{call}: #{Socket::Native.lookup_error(result)}")
      error.instance_variable_set(:@error_code, result)
      raise error
    end
  end
end
