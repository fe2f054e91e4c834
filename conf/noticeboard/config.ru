# frozen_string_literal: true

require_relative "noticeboard"

run Noticeboard.freeze.app
