# frozen_string_literal: true

require "etc.so"

module Etc
  Passwd = Struct.new(:name, :passwd, :uid, :gid, :gecos, :dir, :shell)
  Group = Struct.new(:name, :passwd, :gid, :mem)

  # The system keeps one cursor for each database, so only one walk of it can be under way.
  { passwd: [Passwd, "pw"], group: [Group, "gr"] }.each do |database, (record, letters)|
    walk = Mutex.new
    define_singleton_method(database) do |&block|
      return public_send("get#{letters}ent") unless block
      raise "parallel #{database} iteration" unless walk.try_lock

      begin
        public_send("set#{letters}ent")
        while (entry = public_send("get#{letters}ent"))
          block.call(entry)
        end
      ensure
        public_send("end#{letters}ent")
        walk.unlock
      end
    end

    record.extend(Enumerable).define_singleton_method(:each) do |&block|
      return to_enum(:each) unless block

      Etc.public_send(database, &block)
      self
    end
  end

  module_function

  def sysconfdir = "/etc".b

  def systmpdir = "/tmp".encode(Encoding.default_internal || Encoding.find("filesystem"))
end
