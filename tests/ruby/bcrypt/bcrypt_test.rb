require_relative "../support/check"
require "bcrypt"

test "hashes are those of OpenBSD's and Openwall's test vectors" do
  {
    "U*U" => "$2a$05$CCCCCCCCCCCCCCCCCCCCC.E5YPO9kmyuRGyh0XouQYb4YMJKvyOeW",
    "" => "$2a$05$CCCCCCCCCCCCCCCCCCCCC.7uG0VCzI2bS7j6ymqJi9CdcdxiRTWNy",
    "\xa3" => "$2y$05$/OK.fbVrR/bpIqNJ5ianF.Sa7shbm4.OzKpvFnX1pQLmQW96oUlCq"
  }.each { |secret, hash| assert_equal hash, BCrypt::Engine.hash_secret(secret, hash[0, 29]) }
end

test "a password matches its secret alone, and each has a salt of its own" do
  first, second = Array.new(2) { BCrypt::Password.create("sécret", cost: 4) }
  assert_equal [true, false, 4], [first == "sécret", first == "secret", first.cost]
  refute first.salt == second.salt
end

test "a NUL, a cost out of range and another method's salt are refused" do
  assert_raises(ArgumentError) { BCrypt::Password.create("a\0b", cost: 4) }
  assert_nil BCrypt::Engine.generate_salt(32)
  assert_nil BCrypt::Engine.hash_secret("a", "$2a$03$#{"C" * 22}")
  assert_nil BCrypt::Engine.hash_secret("a", "$sha1$40$#{"C" * 22}")
end

test "a hashing thread is blocked, and keeps its secret while others change it and compact" do
  secret = +"secret"
  # On a busy machine a hash may end before this thread looks, so each try takes twice as long.
  hashing = (9..16).lazy.map { |cost| Thread.new { BCrypt::Password.create(secret, cost:) } }.find do |thread|
    Thread.pass while thread.status == "run"
    thread.status == "sleep"
  end
  assert hashing
  secret.replace("other" * 100)
  GC.compact
  assert BCrypt::Password.new(hashing.value) == "secret"
end
