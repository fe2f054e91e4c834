# What EncodingTranscript does with the libraries that name files, users and addresses. Where the answer depends on the
# machine, only its encoding is shown.
require "etc"
require "pathname"
require "socket"

EncodingTranscript.library "pathname", {
  parts: ->(a) { Pathname(around("/d@/f@.e@", a)).then { [it.to_s, it.basename.to_s, it.dirname.to_s, it.extname, it.each_filename.to_a] } },
  join: ->(a, b) { (Pathname(a) + b).to_s },
  clean: ->(a) { Pathname(around("@/../@/./x", a)).then { [it.cleanpath.to_s, it.sub_ext(".é").to_s, it.inspect] } },
  compare: ->(a, b) { [Pathname(a) <=> Pathname(b), Pathname(a) == Pathname(a.b)] },
  file_parts: ->(a) { File.send(pick(:basename, :dirname, :extname, :split, :path), around(pick("@", "/d@/f@.e@"), a)) },
  suffix: ->(a, b) { File.basename(around("f@.e", a), pick(".*", ".e", narrow(b).scrub.delete("\0"))) },
  file_join: ->(a, b) { File.join(narrow(a), narrow(b)) },
  expand: ->(a, b) { File.send(pick(:expand_path, :absolute_path), a, around("/@", b)) },
  match: ->(a, b) { File.fnmatch?(narrow(pick(around("?@*", a.scrub![1..] || a), b)), a) }
}

EncodingTranscript.library "socket", {
  receive: lambda { |a, b|
    UNIXSocket.pair do |from, to|
      [to.write(a, "."), from.external_encoding, from.send(pick(:recv, :readpartial, :recv_nonblock, :read_nonblock), 99, *pick([], [0, b]))]
    rescue ArgumentError
      from.readpartial(99, b)
    end
  },
  messages: ->(a) { UNIXSocket.pair(:DGRAM) { |from, to| [to.send(a, 0), Array(from.__send__(pick(:recvfrom, :recvmsg), 99))[0]] } },
  lines: ->(a) { UNIXSocket.pair { |from, to| with_internal { [to.puts(a), to.close, from.gets, from.read] } } },
  path: ->(a) { Addrinfo.unix(around("/@", a)).then { [it.unix_path, it.to_sockaddr, it.inspect, Socket.unpack_sockaddr_un(Socket.sockaddr_un(a))] } },
  address: lambda {
    address = Addrinfo.tcp("127.0.0.1".encode(pick("UTF-8", "BINARY", "US-ASCII")), 80)
    [address.ip_address, address.ip_unpack, address.inspect, address.inspect_sockaddr, address.to_sockaddr,
     address.getnameinfo(Socket::NI_NUMERICHOST | Socket::NI_NUMERICSERV), Socket.unpack_sockaddr_in(address), address.marshal_dump]
  },
  names: lambda {
    [Socket.gethostname.encoding, IPSocket.getaddress("127.0.0.1"), Socket.getaddrinfo("127.0.0.1", 80, nil, :STREAM),
     Socket.getifaddrs[0].name.encoding, TCPServer.open("127.0.0.1", 0) { it.addr.values_at(0, 2, 3) }, UNIXSocket.pair { |one, _| one.addr }]
  },
  option: ->(a) { [Socket::Option.new(:INET, :SOCKET, :KEEPALIVE, a).then { [it.data, it.inspect.encoding] }, Socket::Option.int(:INET, :SOCKET, :KEEPALIVE, 1).data] }
}

EncodingTranscript.library "etc", {
  user: -> { with_internal { Etc.getpwuid(0).to_a.grep(String).map(&:encoding) } },
  group: -> { with_internal { Etc.getgrgid(0).to_a.grep(String).map(&:encoding) } },
  system: -> { with_internal { [*Etc.uname.values, Etc.sysconfdir, Etc.systmpdir, Etc.confstr(Etc::CS_PATH)].map(&:encoding) } },
  find: ->(a) { Etc.getpwnam(around("root@", pick(a, a[0, 0]))).uid },
  environment: lambda { |a|
    ENV["PRONG_TEST_TEXT"] = a
    with_internal { ENV.fetch("PRONG_TEST_TEXT").b }
  }
}
