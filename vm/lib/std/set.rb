# frozen_string_literal: true

# Set is part of the core library. This file is for the code that still requires it.
