/** The script sets `--shape`, the photo's width over its height, and each class's `--tone`. */
export const style = `
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b2230; --soft: #586174; --rule: #d3d8e2;
  --accent: #2563eb; --link: #1d4ed8; --alarm: #b42318 }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f131b; --card: #191f2b; --ink: #e7eaf0; --soft: #a0a9ba; --rule: #364055; --link: #8ab4ff; --alarm: #ff9c92 }
}
* { box-sizing: border-box; margin: 0 }
[hidden], #error:empty, #failure:empty, #classes:empty, #notices p:empty { display: none !important }
:focus-visible { outline: 3px solid var(--link); outline-offset: 2px }
body { max-width: 1400px; margin: auto; padding: 0 clamp(10px, 2vw, 24px) 20px; background: var(--page); color: var(--ink);
  font: 16px/1.45 system-ui, sans-serif; overflow-wrap: anywhere }
header { display: flex; gap: 14px; align-items: baseline; padding: 14px 2px }
h1 { flex: none; font-size: 24px } a { flex: none; color: var(--link); font-size: 14px }
#model { flex: 1; color: var(--soft); font-size: 14px }
/* A control that gets the focus is scrolled clear of the notices. */
:root:has(#notices p:not(:empty)) { scroll-padding-top: 140px }
#notices { position: sticky; top: 0; z-index: 1 }
#notices p { margin-bottom: 12px; padding: 10px 14px; border: 1px solid; border-radius: 12px; background: var(--card); font-size: 15px }
#problem { color: var(--alarm); font-weight: 600 } #news { color: var(--link) }
main { display: grid; gap: 12px; grid-template-columns: minmax(0, 1fr) }
section { padding: 14px; border: 1px solid var(--rule); border-radius: 12px; background: var(--card) }
.buttons { display: flex; flex-wrap: wrap; gap: 8px }
button { flex: 1 1 140px; min-height: 44px; padding: 0 8px; border: 1px solid var(--rule); border-radius: 8px; background: none;
  color: inherit; font: inherit; font-size: 15px; font-weight: 600; white-space: nowrap; cursor: pointer }
button:hover { border-color: var(--link) } button:disabled, [aria-disabled=true] { opacity: 0.5; cursor: default }
.primary { border-color: var(--accent); background: var(--accent); color: #fff }
.slider { display: grid; grid-template-columns: 1fr auto; margin-top: 14px; font-variant-numeric: tabular-nums }
.slider span { font-weight: 600 }
.slider input { grid-column: 1 / -1; width: 100%; height: 32px; accent-color: var(--accent) }
#error { margin-top: 8px; padding-left: 10px; border-left: 3px solid; color: var(--alarm); font-size: 15px }
.bar { display: flex; flex-wrap: wrap; gap: 6px 8px; align-items: center; padding: 8px 14px }
.bar div { display: flex; flex: 1 1 auto; gap: 8px }
.bar h2 { flex: 999 1 170px; overflow: hidden; font-size: 15px; text-overflow: ellipsis; white-space: nowrap }
.bar button { flex: 1 0 auto; min-height: 36px; padding: 0 12px; font-size: 14px; transition: opacity 0.1s 0.2s }
.bar button[aria-disabled=false] { transition: none }
#stage { display: grid; grid-template-columns: minmax(0, 1fr); padding: 0; overflow: hidden }
#stage:has(#toolbar[hidden]) { border: 2px dashed var(--rule) }
.dragging #stage { outline: 3px solid var(--link) }
#frame { --room: 70vh; display: grid; place-items: center; min-height: 120px }
#invitation { display: grid; place-content: center; place-self: stretch; padding: 72px 24px; color: var(--soft); text-align: center;
  cursor: pointer }
#invitation b { color: var(--ink); font-size: 20px }
#toolbar:not([hidden]) + #frame { background: var(--page) } #toolbar:not([hidden]) + * #invitation { display: none }
#failure { max-width: 60ch; padding: 24px; color: var(--alarm); text-align: center }
#picture { width: min(100%, var(--room) * var(--shape)); height: auto; min-height: 1px; aspect-ratio: var(--shape) }
#album { display: contents }
#photos { position: relative; display: flex; gap: 4px; padding: 6px 10px 4px; overflow: auto; scrollbar-width: thin }
#photos label { position: relative; display: grid; flex: none; width: 104px; padding: 3px; border: 2px solid #0000; border-radius: 8px;
  font-size: 12px; line-height: 1.3; cursor: pointer }
#photos input { position: absolute; inset: -2px; width: auto; height: auto; border-radius: 8px; appearance: none; cursor: inherit;
  outline-offset: 0 }
#photos label:has(:checked) { border-color: var(--link) }
#photos span { height: 56px; margin-bottom: 2px; overflow: hidden; border-radius: 4px; background: var(--rule) }
#photos img { width: 100%; height: 100%; object-fit: cover } #photos img:not([src]) { display: none }
/* A long name loses its start, since a camera's files differ at the end. */
#photos p { overflow: hidden; direction: rtl; text-align: left; text-overflow: ellipsis; white-space: nowrap }
#photos small { color: var(--soft); font-size: inherit } #photos .failed small { color: var(--alarm); font-weight: 600 }
#photos .due small, #results.due > * { opacity: 0.55; transition: opacity 0.1s 0.3s }
#status, #classes-hint { color: var(--soft); font-size: 14px } #status b { display: block; color: var(--ink); font-size: 20px }
#classes { display: grid; margin: 10px -6px 0 } #classes-hint { margin-top: 6px }
#classes button { display: grid; grid-template-columns: 14px 1fr auto; gap: 0 10px; align-items: baseline; padding: 7px 6px;
  border: 0; border-top: 1px solid var(--rule); border-radius: 0; font-weight: 400; font-variant-numeric: tabular-nums;
  text-align: left; white-space: normal }
#classes button::before { content: ''; height: 14px; border-radius: 4px; background: var(--tone); translate: 0 1px }
#classes button:hover, #classes [aria-pressed=true] { background: var(--page) }
#classes:has([aria-pressed=true]) [aria-pressed=false]::before { background: none; box-shadow: inset 0 0 0 2px var(--tone) }
#classes small { grid-column: 2 / -1; color: var(--soft) }
#calls { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(100%, 420px), 1fr)); padding: 0 }
#calls > div { display: grid; grid-template-rows: auto 1fr }
pre { margin: 0 14px 14px; padding: 10px 12px; border-radius: 8px; background: var(--page); font: 13px/1.5 ui-monospace, monospace;
  white-space: pre-wrap }
@media (width < 800px) {
  /* The thumbnails below then stay under the finger. */
  #frame:has(+ #album:not([hidden])) { --room: 100cqh; height: min(100vw, 60vh); container-type: size }
}
@media (min-width: 800px) {
  main { grid-template: auto 1fr auto / minmax(0, 1fr) 350px }
  #stage { grid-area: 1 / 1 / 3; grid-template: auto minmax(0, 1fr) auto / auto minmax(0, 1fr); height: max(100vh - 130px, 460px) }
  #stage .bar { grid-column: 1 / -1 }
  #frame { --room: 100cqh; grid-area: 2 / 2; container-type: size }
  #photos { grid-area: 2 / 1; flex-direction: column; overflow: hidden scroll }
  #results { max-height: 100%; overflow-y: auto; contain: size }
  #calls { grid-column: 1 / -1 }
}
`;
