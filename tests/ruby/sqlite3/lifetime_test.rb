# Stricter than the gem is on CRuby, where only Process._fork protects an inherited connection.
require_relative "../support/sqlite"

SQLite3::ForkSafety.suppress_warnings!

def descriptors_of(path) = Dir.glob("/proc/self/fd/*").count { File.symlink?(it) && File.readlink(it) == path }

# Whether this process has a lock on the file.
def locked?(path) = File.readlines("/proc/locks").any?(/ #{Process.pid} \h+:\h+:#{File.stat(path).ino} /)

def in_child
  IO.pipe do |reader, writer|
    pid = fork do
      writer.write(Marshal.dump(yield))
    rescue StandardError => e
      writer.write(Marshal.dump(e.full_message))
    end
    writer.close
    Marshal.load(reader.read).tap { Process.wait(pid) }
  end
end

test "the library is loaded only when the driver is required, and RubyGems is not" do
  source = "mapped = -> { File.read('/proc/self/maps').include?('libsqlite3') }; p mapped.call; require 'sqlite3'; p mapped.call, autoload?(:Gem)"
  assert_equal [%(false\ntrue\n"rubygems"\n), ""], run_ruby(source).first(2)
  assert_equal ["", ""], run_ruby("gem 'sqlite3', '>= 2.1'; require 'sqlite3'", "-w", env: { "GEM_PATH" => "" }).first(2)
end

test "forgotten connections, statements and backups are closed by the collector, also during a query" do
  with_database_file do |path, database|
    forget = lambda do
      Thread.new do
        20.times do
          source = SQLite3::Database.new(path)
          source.create_aggregate("count_of", 1, proc { |*| }, proc { |*| })
          source.prepare("select count_of(column1) from (values (1), (2)) group by column1").step
          SQLite3::Backup.new(memory_database, "main", source, "main")
        end
      end.join
      2.times { GC.start }
    end
    database.define_function("forget") { forget.call }
    [forget, -> { database.execute("select forget()") }].each do |action|
      action.call
      assert descriptors_of(path) < 5
    end
  end
end

test "a statement outlives the close of its database, and then closes it" do
  with_database_file do |path, database|
    statement = database.prepare("select count(*) from t")
    database.close
    assert_equal [[0], 1], [statement.step, descriptors_of(path)]
    statement.close
    assert_equal 0, descriptors_of(path)
  end
end

test "the end of a program folds the write-ahead log into the file" do
  Dir.mktmpdir do |folder|
    source = "$db = SQLite3::Database.new('#{folder}/a.db'); $db.execute_batch('pragma journal_mode = wal; create table t(n)'); $kept = $db.query('select 1')"
    assert_equal ["", ""], run_ruby(source, "-rsqlite3").first(2)
    assert_equal ["a.db"], Dir.children(folder)
  end
end

%w[delete wal].each do |journal|
  test "a child can neither use nor disturb its parent's transaction, with a #{journal} journal" do
    with_database_file(journal:) do |path, database|
      database.execute("pragma cache_size = 1")
      database.transaction
      insert = database.prepare("insert into t values (zeroblob(100000))").tap(&:execute)
      result = in_child do
        refused = assert_raises(SQLite3::Exception, /discarded/) { insert.execute } && insert.close
        GC.start
        [refused.closed?, database.closed?, descriptors_of(path)]
      end
      assert_equal [true, true, 0], result
      database.commit
      insert.close
      SQLite3::Database.new(path) { assert_equal [["ok", 1]], it.execute("select *, (select count(*) from t) from pragma_integrity_check") }
    end
  end
end

test "a child's own connection takes its locks, whatever the child inherited" do
  with_database_file(journal: "wal") do |path, _|
    closed = SQLite3::Database.new(path)
    unfinished = closed.query("select * from t")
    closed.close
    reader = SQLite3::Database.new(path, readonly: true).tap { it.execute("select * from t") }
    result = in_child do
      SQLite3::Database.new(path).execute("insert into t values (1)")
      [locked?(path), locked?("#{path}-shm"), reader.execute("select n from t")]
    end
    assert_equal [true, true, [[1]]], result
    [unfinished, reader].each(&:close)
  end
end

test "a fork while another thread is inside the library leaves a child that works" do
  with_database_file do |path, _|
    reader = SQLite3::Database.new(path, readonly: true)
    gate = Queue.new
    reader.define_function("hold") { gate.pop }
    holder = Thread.new { reader.execute("select hold()") }
    Thread.pass until holder.stop?
    result = in_child do
      assert_raises(SQLite3::Exception, /before a fork/) { reader.execute("select 1") }
      SQLite3::Database.new(path).execute("insert into t values (1) returning n")
    end
    gate << 2
    assert_equal [[[1]], [[2]]], [result, holder.value]
  end
end

test "a deep expression at the end of the stack is a SystemStackError" do
  database = memory_database
  attempts = 0
  database.define_function("again") do
    database.execute("select again()")
  rescue SystemStackError
    database.execute("select 1#{' + 1' * 990}") if (attempts += 1) < 3
    raise
  end
  assert_raises(SystemStackError) { Fiber.new { database.execute("select again()") }.resume }
end
