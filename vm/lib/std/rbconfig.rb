# frozen_string_literal: true

# How this Ruby is installed, under the keys that RubyGems, Bundler and gems ask for.
module RbConfig
  executable = Prong::Installation.ruby_executable
  bindir = File.dirname(executable)
  library = File.dirname(Prong::Installation.specifications)
  major, minor, teeny = RUBY_VERSION.split(".")
  cpu = RUBY_PLATFORM.split("-").first

  TOPDIR = File.dirname(bindir)
  DESTDIR = ""

  CONFIG = {
    "MAJOR" => major,
    "MINOR" => minor,
    "TEENY" => teeny,
    "PATCHLEVEL" => RUBY_PATCHLEVEL.to_s,
    "ruby_version" => "#{major}.#{minor}.0",
    "RUBY_API_VERSION" => "#{major}.#{minor}",
    "RUBY_PROGRAM_VERSION" => RUBY_VERSION,
    "RUBY_BASE_NAME" => "prong-ruby",
    "RUBY_INSTALL_NAME" => "prong-ruby",
    "ruby_install_name" => "prong-ruby",
    "RUBY_SO_NAME" => "prong",
    "ENABLE_SHARED" => "no",
    "CROSS_COMPILING" => "no",
    "UNICODE_VERSION" => "14.0.0",
    "UNICODE_EMOJI_VERSION" => "14.0",
    "EXEEXT" => "",
    "EXECUTABLE_EXTS" => "",
    "DLEXT" => "so",
    "SOEXT" => "so",
    "OBJEXT" => "o",
    "LIBEXT" => "a",
    "PATH_SEPARATOR" => ":",
    "NULLCMD" => ":",
    "configure_args" => "",
    "arch" => RUBY_PLATFORM,
    "sitearch" => RUBY_PLATFORM,
    "prefix" => TOPDIR,
    "exec_prefix" => TOPDIR,
    "bindir" => bindir,
    "libdir" => "#{TOPDIR}/lib",
    "libdirname" => "libdir",
    "datadir" => "#{TOPDIR}/share",
    "mandir" => "#{TOPDIR}/share/man",
    "sysconfdir" => "/etc",
    "rubylibprefix" => library,
    "rubylibdir" => "#{library}/stdlib",
    "rubyarchdir" => __dir__,
    "archdir" => __dir__,
    "topdir" => __dir__,
    "sitedir" => "#{library}/site_ruby",
    "sitelibdir" => "#{library}/site_ruby",
    "sitearchdir" => "#{library}/site_ruby/#{RUBY_PLATFORM}",
    "vendordir" => "#{library}/vendor_ruby",
    "vendorlibdir" => "#{library}/vendor_ruby",
    "vendorarchdir" => "#{library}/vendor_ruby/#{RUBY_PLATFORM}"
  }
  %w[build host target].each do |machine|
    CONFIG[machine] = "#{cpu}-pc-linux-gnu"
    CONFIG["#{machine}_cpu"] = cpu
    CONFIG["#{machine}_vendor"] = "pc"
    CONFIG["#{machine}_os"] = "linux-gnu"
  end
  CONFIG.each_key { |key| CONFIG[key] = CONFIG[key].dup }
  MAKEFILE_CONFIG = CONFIG.transform_values(&:dup)

  def self.ruby
    File.join(CONFIG["bindir"], CONFIG["ruby_install_name"] + CONFIG["EXEEXT"])
  end

  # Replaces each $(key) and ${key} in the text, in place.
  def self.expand(text, config = CONFIG)
    text.replace(text.gsub(/\$\((\w+)\)|\$\{(\w+)\}/) { |reference| config[$1 || $2] || reference })
  end
end

CROSS_COMPILING = nil unless defined?(CROSS_COMPILING)
