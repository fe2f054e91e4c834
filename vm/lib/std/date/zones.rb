# frozen_string_literal: true

class Date
  # The offsets of zones that text names. An abbreviation with several meanings has the one that the date gem gives it.
  module Zones
    NAMES_BY_MINUTES = {
      -720 => %w[y aoe idlw],
      -660 => %w[x nt nut sst],
      -600 => %w[w ckt hst ahst hast taht hawaiian],
      -540 => %w[v hdt yst akst gamt hadt alaskan],
      -510 => %w[mart],
      -480 => %w[u pst ydt akdt pacific],
      -420 => %w[t mst pdt mountain us\ mountain],
      -360 => %w[s cst mdt east galt central mexico],
      -300 => %w[r act cdt cot ect est pet cist easst eastern us\ eastern],
      -240 => %w[q ast bot clt edt fkt gyt vet atlantic],
      -210 => %w[newfoundland],
      -180 => %w[p adt art brt gft srt uyt clst fkst pmst pyst rott warst],
      -150 => %w[nst],
      -120 => %w[o at fnt wgt brst pmdt uyst],
      -90 => %w[ndt],
      -60 => %w[n cvt egt azot wgst],
      0 => %w[z ut wt gmt utc wet egst azost greenwich],
      60 => %w[a bst cet fwt met mez swt wat mewt west romance w.\ europe central\ europe central\ european],
      120 => %w[b cat eet fle fst gtb cest mest mesz sast wast e.\ europe south\ africa jerusalem egypt],
      180 => %w[c bt eat fet idt msk trt arab eest syot russian],
      210 => %w[iran irst],
      240 => %w[d azt get msd mut ret sct kuyt samt arabian],
      270 => %w[aft irdt],
      300 => %w[e mvt pkt tft tjt tmt uzt aqtt azst mawt orat yekt],
      330 => %w[ist india],
      345 => %w[npt],
      360 => %w[f btt iot kgt almt omst qyzt vost yekst],
      390 => %w[cct mmt],
      420 => %w[g cxt ict wib davt hovt krat novt novst omsst],
      480 => %w[h bnt hkt myt pht sgt awst cast chot irkt ulat wadt wita hovst krast china w.\ australia
                malay\ peninsula taipei],
      540 => %w[i jst kst pwt tlt wit awdt yakt irkst ulast tokyo korea],
      570 => %w[acst aus\ central],
      600 => %w[k gst pgt aest chst chut ddut vlat yapt yakst aus\ eastern e.\ australia],
      630 => %w[acdt lhst],
      660 => %w[l nct nft sbt vut aedt eadt kost lhdt magt pont sakt sret vlast],
      720 => %w[m fjt mht nrt nzt tvt wft anat fiji gilt idle nfdt nzst pett wakt anast magst petst new\ zealand],
      765 => %w[chast],
      780 => %w[tkt tot fjst nzdt phot],
      825 => %w[chadt],
      840 => %w[lint tost]
    }.freeze
    OFFSETS = NAMES_BY_MINUTES.flat_map { |minutes, names| names.product([minutes * 60]) }.to_h.freeze
    ZONE = /\G(?:(?:gmt|utc?)?[-+]\d+(?:[,.:]\d+(?::\d+)?)?|[[:alpha:].\s]+(?:standard|daylight)\s+time\b|[[:alpha:]]+(?:\s+dst)?\b)/i

    class << self
      # The zone that starts at a byte of the text, or nil.
      def at(text, position) = text.byteindex(ZONE, position) && Regexp.last_match(0)

      # In seconds, or nil.
      def offset(text)
        name = text.downcase.split.join(" ")
        season = name.slice!(/ (?:standard time|daylight time|dst)\z/)
        return numeric_offset(name) unless OFFSETS.key?(name)

        OFFSETS[name] + (season&.start_with?(" d") ? 3600 : 0)
      end

      private

      def numeric_offset(text)
        match = /\A(?:gmt|utc?)?([-+])(\d+)(?::(\d+)(?::(\d+))?|[,.](\d+))?/.match(text) or return
        sign, hours, minutes, seconds, decimals = match.captures
        if minutes || decimals
          return if hours.to_i > 23 || minutes.to_i > 59 || seconds.to_i > 59
        else
          hours, minutes, seconds = (hours.size.odd? ? "0#{hours}" : hours).unpack("a2a2a2")
        end
        total = hours.to_i * 3600 + minutes.to_i * 60 + seconds.to_i
        total += Calendar.seconds_in(Rational(decimals.to_i, 10**decimals.size), 3600) if decimals
        sign == "-" ? -total : total
      end
    end
  end
end
