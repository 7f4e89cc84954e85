/** What the review's page adds to the report's style. */
export const reviewStyle = `
[hidden] { display: none !important }
.labelled { --tone: #ffd60a } .suggested { --tone: #22e0ff } .other { --tone: #fff }
.filters { display: flex; flex-wrap: wrap; gap: 8px 12px; margin: 16px 0 4px }
.filters label { flex: 1 1 150px; min-width: 0; font-size: 13px; color: var(--soft) }
.filters :is(select, input) { display: block; width: 100%; height: 38px; padding: 0 8px; font: 16px system-ui, sans-serif;
  color: var(--ink); background: var(--card); border: 1px solid var(--soft); border-radius: 6px }
i.key { display: inline-block; width: 12px; height: 12px; margin-right: 5px; border: 2px solid var(--tone); background: #39404d;
  outline: 1px solid #39404d; vertical-align: -1px }
.key.suggested { border-style: dashed } .key.other { border-width: 1px }
.mistakes { display: grid; gap: clamp(8px, 1.5vw, 14px); margin-top: 10px; padding: 0; list-style: none;
  grid-template-columns: repeat(auto-fill, minmax(min(250px, 45%), 1fr)) }
.mistakes li { overflow: hidden; font-size: 13px; background: var(--card); border: 1px solid var(--rule); border-radius: 10px;
  content-visibility: auto; contain-intrinsic-height: auto 380px }
.mistakes li > svg { display: block; width: 100%; aspect-ratio: 1; background: #232833 }
.mistakes rect { fill: none; stroke: var(--tone); stroke-width: 2.5; vector-effect: non-scaling-stroke }
.mistakes .other { stroke-width: 1; stroke-opacity: 0.65; pointer-events: all }
.mistakes rect.suggested { stroke-dasharray: 7 5 }
.mistakes rect:not(.other) { filter: drop-shadow(0 0 0.3px #000) }
.mistakes div { padding: 8px 10px }
.mistakes h2 { display: flex; gap: 6px; justify-content: space-between; font-size: 14px }
.mistakes h2 span { flex: none; font-weight: 400 }
.mistakes h2 span, .mistakes small, .mistakes a { color: var(--soft) }
.mistakes small { display: block; margin-top: 3px; font-size: 12px; line-height: 1.35 }
`;
