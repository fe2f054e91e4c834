# frozen_string_literal: true

require "socket.so"

class SocketError < StandardError
end

require_relative "socket/names"
require_relative "socket/resolver"
require_relative "socket/addrinfo"
require_relative "socket/option"
require_relative "socket/ancillary_data"
require_relative "socket/basic_socket"
require_relative "socket/socket"
require_relative "socket/lookups"
require_relative "socket/servers"
require_relative "socket/ip_socket"
require_relative "socket/unix_socket"
