# frozen_string_literal: true

module PG
  # Ruby's name for each of PostgreSQL's character sets. Where two share one, the first is the one to ask for.
  ENCODING_NAMES = {
    "UTF8" => "UTF-8", "BIG5" => "Big5", "EUC_CN" => "GB2312", "EUC_JP" => "EUC-JP", "EUC_JIS_2004" => "EUC-JP",
    "EUC_KR" => "EUC-KR", "EUC_TW" => "EUC-TW", "GB18030" => "GB18030", "GBK" => "GBK", "KOI8R" => "KOI8-R",
    "KOI8U" => "KOI8-U", "MULE_INTERNAL" => "Emacs-Mule", "SJIS" => "Windows-31J", "SHIFT_JIS_2004" => "Windows-31J",
    "UHC" => "CP949", "WIN866" => "IBM866", "WIN874" => "Windows-874",
    **(5..8).to_h { ["ISO_8859_#{it}", "ISO-8859-#{it}"] },
    **[1, 2, 3, 4, 9, 10, 13, 14, 15, 16].each.with_index(1).to_h { |part, latin| ["LATIN#{latin}", "ISO-8859-#{part}"] },
    **(1250..1258).to_h { ["WIN#{it}", "Windows-#{it}"] }
  }.freeze
  private_constant :ENCODING_NAMES

  def self.__encoding_named(name) = Encoding.find(ENCODING_NAMES.fetch(name, "BINARY"))
  def self.__name_of_encoding(encoding) = ENCODING_NAMES.key(encoding.name) || "SQL_ASCII"

  class Connection
    def external_encoding = PG.__encoding_named(parameter_status("server_encoding"))

    def async_set_client_encoding(name)
      __select("SET client_encoding TO #{escape_literal(PG.__expect(name, String))}")
      nil
    end
    alias sync_set_client_encoding async_set_client_encoding

    def internal_encoding=(encoding)
      # Ruby has no such encoding.
      name = "JOHAB" if String === encoding && encoding.casecmp?("JOHAB")
      name ||= encoding ? PG.__name_of_encoding(Encoding.find(encoding)) : "SQL_ASCII"
      async_set_client_encoding(name)
    rescue FeatureNotSupported, InvalidParameterValue
      raise Encoding::CompatibilityError, "incompatible character encodings: #{external_encoding} and #{name}"
    end

    def set_default_encoding
      PG.__check_frozen(self)
      wanted = Encoding.default_internal or return
      begin
        async_set_client_encoding(PG.__name_of_encoding(wanted)) unless internal_encoding == wanted
      rescue ServerError => e
        warn "warning: Failed to set the default_internal encoding to #{wanted}: '#{e.message}'" if $VERBOSE
      end
      wanted
    end
  end
end
