# frozen_string_literal: true

# Between the numbers of Socket::Constants and their names, which may leave the prefix out: :INET, "SOCK_STREAM".
module Socket::Names
  OPTION_PREFIXES = {
    Socket::IPPROTO_IP => "IP_", Socket::IPPROTO_IPV6 => "IPV6_", Socket::IPPROTO_TCP => "TCP_",
    Socket::IPPROTO_UDP => "UDP_"
  }.freeze
  IP_FAMILIES = [Socket::AF_INET, Socket::AF_INET6].freeze
  NUMBERS = Socket::Constants.constants.to_h { |name| [name.name, Socket::Constants.const_get(name)] }.freeze

  class << self
    def family(name) = number(name, "socket domain", "AF_", "PF_")

    def type(name) = number(name, "socket type", "SOCK_")

    def shutdown(name) = number(name, "how argument", "SHUT_")

    def level(family, name)
      return number(name, "protocol level", "SOL_", "IPPROTO_") if IP_FAMILIES.include?(family)

      number(name, "protocol level", "SOL_", only: "SOL_SOCKET")
    end

    def option(family, level, name) = at_level(family, level, name, "SO_", "option name")

    def control(family, level, name) = at_level(family, level, name, "SCM_", "control message")

    def prefix(family, level, socket_prefix)
      level == Socket::SOL_SOCKET ? socket_prefix : (OPTION_PREFIXES[level] if IP_FAMILIES.include?(family))
    end

    # Without the prefix; nil if there is none.
    def of(number, prefix)
      return unless prefix

      NUMBERS.find { |name, each| each == number && name.start_with?(prefix) }&.first&.delete_prefix(prefix)
    end

    # With the prefix.
    def in_full(number, prefix) = "#{prefix}#{of(number, prefix)}".encode(Encoding::US_ASCII)

    def of_level(family, level)
      level == Socket::SOL_SOCKET ? "SOCKET" : (of(level, "IPPROTO_") if IP_FAMILIES.include?(family))
    end

    private

    def at_level(family, level, name, socket_prefix, kind)
      prefix = prefix(family, level, socket_prefix)
      return Socket::Native.integer(name) unless prefix

      number(name, "#{prefix == socket_prefix ? "socket" : prefix.chop} level #{kind}", prefix)
    end

    def number(name, kind, *prefixes, only: nil)
      text = Symbol === name ? name.name : String.try_convert(name)
      return Socket::Native.integer(name) unless text

      names = prefixes.map { |prefix| text.start_with?(prefix) ? text : prefix + text }
      names &= [only] if only
      NUMBERS.values_at(*names).compact.first or raise SocketError, "unknown #{kind}: #{text}"
    end
  end
end
