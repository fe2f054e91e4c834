# frozen_string_literal: true

# What the server offers an application. Hooks are registered while it loads, and each kind runs in that order.
module Prong
  HOOKS = { before_fork: [], after_fork: [], on_drain: [], on_shutdown: [] }.freeze
  private_constant :HOOKS

  class << self
    # Where the server listens. The token's file is nil unless the server generated the token.
    attr_reader :urls, :admin_url, :admin_token_file

    # Runs in the mold before its first worker is forked, and in a promoted worker before it forks the next mold.
    def before_fork(&hook) = add_hook(:before_fork, hook)

    # Runs in each worker, before it accepts a connection.
    def after_fork(&hook) = add_hook(:after_fork, hook)

    # Runs in each worker as it stops accepting, while requests and hijacked sockets may still be open.
    def on_drain(&hook) = add_hook(:on_drain, hook)

    # Runs in each worker, after its last request.
    def on_shutdown(&hook) = add_hook(:on_shutdown, hook)

    # Lets workers share a connection, or a file's position, with the process that forks them.
    # Takes an IO, or anything with `to_io`.
    def share(io)
      stream = IO.try_convert(io) or raise TypeError, "Prong.share needs an IO, not #{io.class}"
      Server.share(stream.fileno)
      io
    end

    private

    def add_hook(event, hook)
      raise ArgumentError, "Prong.#{event} needs a block" unless hook

      HOOKS[event] << hook
      nil
    end
  end
end
