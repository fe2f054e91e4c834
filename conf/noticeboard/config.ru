# frozen_string_literal: true

require_relative "noticeboard"

# A connection belongs to one process, so each worker opens its own.
Prong.before_fork { DB.disconnect } if defined?(Prong)

run Noticeboard.freeze.app
