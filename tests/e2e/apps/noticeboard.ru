# The example, with passwords that are quick to hash.
require "bcrypt"

BCrypt::Engine.cost = BCrypt::Engine::MIN_COST
run Rack::Builder.parse_file(File.expand_path("../../../conf/noticeboard/config.ru", __dir__))
