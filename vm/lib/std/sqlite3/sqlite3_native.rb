# frozen_string_literal: true

# The gem looks here second. If the first place failed, this gives the reason again.
require "sqlite3/4.0/sqlite3_native"
