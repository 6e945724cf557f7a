#include "tools/report/page.hpp"

#include <algorithm>
#include <chrono>

#include "tools/commands/command.hpp"
#include "tools/commands/current_failure.hpp"
#include "tools/report/labels.hpp"

namespace perdure::engine {
namespace {

constexpr std::size_t notes_max = 20;

constexpr const char* style_sheet = R"(
*{box-sizing:border-box}
body{margin:0 auto;padding:20px clamp(12px,3vw,32px);max-width:1280px;background:#fff;color:#1c2330;
font:15px/1.45 system-ui,sans-serif;-webkit-text-size-adjust:100%}
h1{font-size:26px;line-height:1.2;margin:0}
h2{font-size:19px;margin:32px 0 12px;padding-top:14px;border-top:1px solid #d9dde3}
h3{font-size:15px;margin:18px 0 8px}
h1,h3,p,li,dd,dt,figcaption,summary,.legend{overflow-wrap:anywhere}
header{display:flex;flex-wrap:wrap;gap:6px 24px;align-items:baseline;justify-content:space-between;margin-bottom:16px}
nav{display:flex;flex-wrap:wrap;gap:0 16px}
a,summary{color:#0064a0}
summary{cursor:pointer;margin:10px 0}
small,dt,footer,.remark{color:#59626f;font-size:13px}
.remark{margin:6px 0}
footer{margin-top:36px}
#summary{display:flex;flex-wrap:wrap;gap:16px 36px;align-items:flex-start}
#summary>div{flex:3 1 420px;min-width:0}
#summary>figure{flex:2 1 300px;max-width:480px;margin:0 auto}
.verdict{font-size:17px;margin:0 0 10px}
.badge{display:inline-block;padding:0 9px;border-radius:4px;font-weight:600;background:#e8eaee;white-space:nowrap}
.badge.finished{background:#d5f0e7;color:#00563f}
.badge.running{background:#d9ecf8;color:#004f7c}
.badge.stopped{background:#fcecc9;color:#694800}
.badge.failed{background:#b34700;color:#fff}
.bar{display:block;height:8px;min-width:60px;border-radius:4px;background:#e2e5ea;overflow:hidden}
.bar i{display:block;height:100%;background:#0072b2}
dl{display:flex;flex-wrap:wrap;gap:12px 36px;margin:14px 0}
h3+dl{margin-top:0}
dd{margin:0;font-size:17px;font-weight:600}
dd small{display:block;font-weight:400}
.alert{margin:14px 0;padding:8px 14px;border-left:4px solid #d55e00;background:#fdf2ea;white-space:pre-wrap}
#notes{margin:16px 0;padding:8px 14px 8px 30px;border-left:4px solid #e69f00;background:#fdf7e8}
.plots{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,350px),1fr));gap:18px 24px}
.plots+.plots,.legend+.plots{margin-top:14px}
.gallery{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(45%,170px),1fr));gap:18px}
figure{margin:0;min-width:0;break-inside:avoid}
.plot figcaption{font-weight:600;font-size:14px}
.plot figcaption span{font-weight:400;color:#59626f}
.frame{padding:19px 16px 38px 0}
.frame>svg{display:block;width:100%;overflow:visible;font-size:11.5px;fill:#3d4654}
.frame path{fill:none;vector-effect:non-scaling-stroke;stroke-linecap:round;stroke-linejoin:round}
.frame .grid{stroke:#e4e7eb}
.frame .border{fill:none;stroke:#8b94a1}
.frame .shade{fill:#1c2330;opacity:.05}
.frame .divide{stroke:#8b94a1;stroke-dasharray:3 3}
.frame .flaw{fill:#b34700;font-weight:700;text-anchor:middle}
.frame .x,.frame .stage{text-anchor:middle}
.frame .y{text-anchor:end}
.legend{display:flex;flex-wrap:wrap;gap:0 14px;font-size:13px}
.legend svg{width:22px;height:12px;margin-right:5px;vertical-align:-1px}
.picture{text-align:center;line-height:1.25}
.picture img{max-width:100%;max-height:400px}
.picture .legend{justify-content:center}
.scroll{overflow:auto;width:fit-content;max-width:100%;max-height:1000px;margin:8px 0;background:
linear-gradient(0deg,#fff 50%,#fff0) bottom/100% 32px no-repeat local,linear-gradient(270deg,#fff 50%,#fff0) right/32px 100% no-repeat local,
linear-gradient(0deg,#0004,#0000) bottom/100% 14px no-repeat,linear-gradient(270deg,#0004,#0000) right/14px 100% no-repeat}
table{border-collapse:collapse;font-size:14px;font-variant-numeric:tabular-nums}
th,td{padding:4px 18px 4px 0;text-align:left;vertical-align:baseline;border-bottom:1px solid #e4e7eb;white-space:nowrap}
th{position:sticky;top:0;background:#fff;color:#59626f;font-weight:600;border-color:#8b94a1}
.number{text-align:right}
td.text{white-space:pre-wrap;overflow-wrap:anywhere;min-width:200px;font-size:13px}
td.text:last-child{min-width:300px}
pre{margin:0;padding:12px 14px;background:#f5f6f8;border-radius:4px;font-size:13px;white-space:pre-wrap;overflow-wrap:anywhere}
@media print{nav{display:none}.scroll{max-height:none}*{print-color-adjust:exact}}
)";

}  // namespace

bool Page::try_reading(std::string_view what, const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (...) {
    note(fmt::format("Could not read {}: {}", what, current_failure().what()));
    return false;
  }
}

void Page::note(std::string sentence) {
  if (std::ranges::find(notes_, sentence) != notes_.end()) return;
  if (notes_.size() < notes_max) return notes_.push_back(std::move(sentence));
  ++notes_left_out_;
}

void Page::add_section(const char* id, const char* heading, const Html& body) {
  if (body.empty()) return;
  links_.add("<a href=\"#{}\">{}</a>", id, heading);
  sections_.add("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, heading, body);
}

std::string Page::finish(const Html& summary) const {
  Html notes;
  for (const std::string& sentence : notes_) notes.add("<li>{}</li>", sentence);
  if (notes_left_out_ > 0) notes.add("<li>And {} more.</li>", notes_left_out_);
  const std::chrono::duration<double> now = std::chrono::system_clock::now().time_since_epoch();
  const Html head(
      "\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
      "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; img-src data:; "
      "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'\">\n"
      "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
      "<link rel=\"icon\" href=\"data:,\"><title>{} - Perdure</title>\n",
      title_);
  const Html body(
      "<body><header><h1>{}</h1><nav>{}</nav></header>\n<section id=\"summary\">{}</section>\n{}{}"
      "<footer>Written on {} UTC by Perdure {}.</footer></body></html>\n",
      title_, links_, summary, notes.empty() ? notes : Html("<ul id=\"notes\">{}</ul>\n", notes), sections_,
      date_text(now.count()), program_version());
  return fmt::format("{}{}<style>{}</style></head>\n{}", signature, head.markup(), style_sheet,
                     body.markup());
}

Html state_badge(std::string_view state) { return Html("<span class=\"badge {0}\">{0}</span>", state); }

Html progress_bar(double share) {
  return Html("<span class=\"bar\"><i style=\"width:{:.1f}%\"></i></span>", 100 * std::clamp(share, 0., 1.));
}

Html fact(std::string_view name, std::string_view value, std::string_view remark) {
  return Html("<div><dt>{}</dt><dd>{}<small>{}</small></dd></div>", name, value, remark);
}

Html table(const Html& header_cells, const Html& rows) {
  if (rows.empty()) return {};
  return Html("<div class=\"scroll\"><table><thead><tr>{}</tr></thead><tbody>\n{}</tbody></table></div>\n",
              header_cells, rows);
}

Html plot_grid(const Html& plots) {
  return plots.empty() ? plots : Html("<div class=\"plots\">{}</div>\n", plots);
}

Html folded(std::string_view label, const Html& contents) {
  return contents.empty() ? contents : Html("<details><summary>{}</summary>{}</details>\n", label, contents);
}

Html remark(std::string_view text) {
  return text.empty() ? Html() : Html("<p class=\"remark\">{}</p>\n", text);
}

Html toml_listing(std::string_view text) {
  const bool is_cut = text.size() > listing_bytes_max;
  text = text.substr(0, listing_bytes_max);
  Html lines;
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find('\n'));
    lines += line.starts_with('[') ? Html("<b>{}</b>\n", line) : Html("{}\n", line);
    text.remove_prefix(std::min(line.size() + 1, text.size()));
  }
  if (lines.empty()) return lines;
  return Html("<pre>{}</pre>{}", lines, remark(is_cut ? "The rest is too long to show." : ""));
}

}  // namespace perdure::engine
