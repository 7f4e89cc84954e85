/** A verdict's class sets `--tone`, which bars, cells, keys and boxes take their colour from. */
export const style = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #586174; --rule: #dfe3ea; --tone: #3b82f6 }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f131b; --card: #191f2b; --ink: #e7eaf0; --soft: #a0a9ba; --rule: #2e3646 }
}
.right { --tone: #22c55e } .class { --tone: #e879f9 } .place { --tone: #fbbf24 } .duplicate { --tone: #a5a0ff }
.background, .wrong { --tone: #ff6b6b } .missed { --tone: #22c3f5 } .mistaken { --tone: #fff } .ignored { --tone: #94a3b8 }
* { box-sizing: border-box; margin: 0 }
body { background: var(--page); color: var(--ink); font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere }
main { max-width: 1180px; margin: auto; padding: 28px clamp(10px, 3vw, 24px) }
h1 { font-size: 26px; line-height: 1.25 } h2 { font-size: 19px } h3 { font-size: 15px }
ul { padding: 0; list-style: none }
code { white-space: nowrap }
header p, .meaning, figcaption, dd, .errors p, thead, em { color: var(--soft) }
.notice { margin-top: 4px; font-size: 13px; color: var(--soft) }
.status { margin: 14px 0; padding: 10px 14px; border-left: 4px solid var(--tone); border-radius: 4px;
  background: color-mix(in srgb, var(--tone) 12%, var(--card)) }
.finished { --tone: #22c55e } .stopped, .silent { --tone: #fbbf24 } .failed { --tone: #ff6b6b }
.silent .live, .status:not(.silent) .lost { display: none }
.lead { font-size: 17px; margin: 16px 0 }
.meaning { max-width: 85ch; margin: 2px 0 14px }
section, .tiles div { background: var(--card); border: 1px solid var(--rule); border-radius: 10px }
section { margin-top: 16px; padding: clamp(12px, 2.5vw, 22px) }
.tiles { display: flex; flex-wrap: wrap; gap: 10px }
.tiles div { flex: 1 1 150px; padding: 12px 14px }
dt { font-weight: 600 } dd, figcaption, .legend { font-size: 13px }
dd small { display: block; color: var(--ink); font-size: inherit }
dd b { display: block; color: var(--ink); font-size: 28px; line-height: 1.25 }
.grid { display: grid; gap: 22px; grid-template-columns: repeat(auto-fill, minmax(min(290px, 100%), 1fr)) }
.grid:has(h3) { grid-template-columns: repeat(auto-fit, minmax(min(290px, 100%), 1fr)) }
figure svg { display: block; width: 100%; max-width: 440px; height: auto }
h3 + svg { overflow: visible }
figcaption, .legend { margin-top: 6px } figcaption b { color: var(--ink) }
.legend { display: flex; flex-wrap: wrap; gap: 2px 14px }
.legend i { display: inline-block; width: 18px; margin-right: 6px; border-top: 3px solid; vertical-align: middle }
.boxes { margin-bottom: 14px }
.boxes i { height: 14px; border: 2px solid var(--tone); background: #39404d; outline: 1px solid #39404d }
.boxes :is(.missed, .mistaken, .ignored) { border-style: dashed }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
.scroll tr > :first-child { position: sticky; left: 0; z-index: 1; background: var(--card) }
[aria-sort] { color: var(--ink) } [aria-sort]::after { content: ' ↑' }
td, thead th { white-space: nowrap } th { font-weight: 500 }
.pairs.pairs { grid-template-columns: repeat(auto-fit, minmax(min(400px, 100%), 1fr)) }
.classes, .runs { width: 100% }
mark { padding: 2px 8px; border-radius: 4px; color: inherit; background: color-mix(in srgb, var(--tone) 30%, transparent) }
.runs :is(td, th):nth-child(-n + 2) { text-align: left } .runs th:first-child { padding-left: 0 }
.runs bdi { display: block; width: max-content; max-width: 28vw }
:is(.classes, .runs) :where(td, th) { padding: 6px clamp(4px, 1vw, 10px); border-bottom: 1px solid var(--rule); text-align: right }
.classes th:first-child { min-width: 6em; padding-left: 0; text-align: left }
.classes thead th:is(:nth-child(3), :nth-child(4)) { width: 24% }
.bar { --fill: color-mix(in srgb, var(--tone) 30%, transparent);
  background: linear-gradient(to left, var(--fill) var(--share), transparent 0) content-box }
summary { padding: 10px 0; cursor: pointer }
.errors li { display: grid; grid-template-columns: 7em 1fr 2fr; gap: 2px 16px; align-items: center; padding: 7px 0;
  border-top: 1px solid var(--rule) }
.errors b { text-transform: capitalize } .errors p { font-size: 14px }
.errors .bar { display: flex; gap: 8px; background: none; font-weight: 600; white-space: nowrap }
.errors .bar::before { content: ''; width: calc(0.8 * var(--share) + 2px); border-radius: 3px; background: var(--tone) }
.matrix { font-size: 13px } .matrix th { padding: 4px 6px }
.matrix tbody th { text-align: right; box-shadow: 1px 0 var(--rule) }
.matrix tbody th > * { display: block; width: max-content; max-width: 30vw; margin-left: auto; line-height: 1.15 }
.matrix thead td { font-size: 11px; text-align: right; padding: 4px 6px } .matrix thead { vertical-align: bottom }
.matrix tbody td { min-width: clamp(58px, 7vw, 84px); height: 42px; padding: 0 4px; border: 1px solid var(--rule);
  background: color-mix(in srgb, var(--tone) var(--share, 0%), transparent); text-align: center }
.wide thead span { writing-mode: vertical-rl; rotate: 180deg } .wide tbody td { min-width: 44px; height: 34px }
.picture { max-height: 440px; border-radius: 6px; background: #39404d }
.picture image { filter: brightness(0.85) }
.picture .outlines, .caption polyline { filter: drop-shadow(0 0 1px #000) }
.picture path { fill: none; stroke: var(--tone); stroke-width: 3; pointer-events: all }
.picture path:is(.right, .mistaken, .ignored) { stroke-width: 1.5 }
.picture path:is(.missed, .mistaken, .ignored) { stroke-dasharray: 7 4 }
.point { fill: var(--tone) } .point line, .point .ring { fill: none; stroke: #fff; stroke-width: 1.2 }
.classes.points { margin-bottom: 22px } .classes.points thead th { width: auto }
.picture text { fill: var(--tone); stroke: #0b1020; stroke-width: 4; stroke-linejoin: round; paint-order: stroke; font-weight: 700 }
.caption rect { fill: #0b1020; fill-opacity: 0.85 } .caption polyline { stroke: var(--tone) }
.caption text { stroke: none; font-family: ui-monospace, monospace; font-weight: 600; white-space: pre }
button { font: inherit; color: inherit }
figure > button { display: block; width: 100%; max-width: 440px; padding: 0; border: 0; background: none; cursor: zoom-in }
[popover] { --shown: clamp(0.8 * var(--width), min(100vw - 64px, (100vh - 170px) * var(--aspect)), 1.6 * var(--width));
  width: max(var(--shown) + 26px, 420px); max-width: calc(100vw - 12px); max-height: calc(100dvh - 12px); margin: auto; padding: 12px;
  border: 1px solid var(--rule); border-radius: 10px; background: var(--card); color: inherit }
[popover]:popover-open { display: flex; flex-direction: column; gap: 8px }
[popover]::backdrop { background: #000b }
[popover] header { display: flex; gap: 12px; align-items: center; justify-content: space-between; font-size: 13px }
[popover] button { flex: none; padding: 6px 14px; border: 1px solid var(--soft); border-radius: 6px; background: none; cursor: pointer }
[popover] .legend { flex: none; max-height: 22vh; margin: 0; overflow-y: auto; padding: 1px }
.pan { overflow: auto } .pan .picture { width: var(--shown); max-width: none; max-height: none; margin: auto }
.pan .picture path { stroke-width: 2 }
@media (max-width: 700px) {
  .errors li { grid-template-columns: 7em 1fr } .errors p { grid-column: 1 / -1 } .classes, .runs { font-size: 13px }
}
`;
