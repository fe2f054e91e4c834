# frozen_string_literal: true

# IO#wait, #wait_readable, #wait_writable and #wait_priority are part of the core library. Gems still require this.
