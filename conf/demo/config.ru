# frozen_string_literal: true

require_relative "demo"

Prong.before_fork { puts Demo.suggestions } if defined?(Prong.urls)

run Demo
