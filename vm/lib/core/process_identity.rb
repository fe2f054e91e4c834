# autoload: Process::UID, Process::GID
# The two modules differ only in the letter of the calls that they make.
{ UID: "u", GID: "g" }.each do |name, letter|
  Process.const_set(name, Module.new).module_eval do
    saved = nil

    define_method(:rid) { Process::Sys.public_send("get#{letter}id") }
    define_method(:eid) { Process::Sys.public_send("gete#{letter}id") }
    define_method(:from_name) { |id| letter == "u" ? Primitive.process_user_id(id) : Primitive.process_group_id(id) }
    define_method(:re_exchangeable?) { true }
    define_method(:sid_available?) { true }

    define_method(:change_privilege) do |id|
      Process::Sys.public_send("setres#{letter}id", id, id, id)
      saved = nil
      id
    end

    define_method(:grant_privilege) do |id|
      Process::Sys.public_send("setres#{letter}id", -1, id, from_name(id) == rid ? -1 : id)
      id
    end
    alias_method :eid=, :grant_privilege

    define_method(:re_exchange) do
      Process::Sys.public_send("setres#{letter}id", eid, rid, rid)
      eid
    end

    define_method(:switch) do |&block|
      previous = eid
      saved = previous unless previous == rid
      raise Errno::EPERM unless saved

      Process::Sys.public_send("sete#{letter}id", previous == rid ? saved : rid)
      begin
        block ? block.call : previous
      ensure
        Process::Sys.public_send("sete#{letter}id", previous) if block
      end
    end

    module_function(*instance_methods(false))
  end
end
