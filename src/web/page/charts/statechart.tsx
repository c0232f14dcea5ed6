import {
  type KeyboardEvent,
  type ReactNode,
  useEffectEvent,
  useLayoutEffect,
  useRef,
  useState,
} from 'react';
import { IconButton } from '../parts/controls.tsx';
import { useViewport } from '../parts/use-viewport.ts';
import { useWheel } from '../parts/use-wheel.ts';
import {
  bounded,
  type Camera,
  fitted,
  opening,
  panned,
  type Rect,
  showing,
  sightOf,
  zoomed,
} from './camera.ts';
import { Drawing, type Lighting } from './drawing.ts';

interface Props {
  svg: string;
  lighting: Lighting;
  /** Pinned to the corner of a state. */
  tag(path: string): ReactNode;
  /** A folded state was clicked, or one outside the open state. */
  onOpen(path: string): void;
  /** For the bar above the chart. */
  children: ReactNode;
}

const ZOOM = 1.25;
const PANS: Record<string, [number, number]> = {
  ArrowLeft: [-80, 0],
  ArrowRight: [80, 0],
  ArrowUp: [0, -80],
  ArrowDown: [0, 80],
};

/** A chart with its active states and transitions lit, and a camera that keeps them in sight. */
export function Statechart({ svg, lighting, tag, onOpen, children }: Props) {
  const [drawing] = useState(() => new Drawing(svg));
  const [frame, window] = useViewport();
  const sheet = useRef<HTMLDivElement>(null);

  const [moved, setMoved] = useState<Camera & { glides?: boolean }>();
  const camera = bounded(moved ?? opening(drawing, window), drawing, window);
  const whole = fitted(drawing, window);
  const isCropped = camera.scale > whole.scale;

  const light = useEffectEvent(() => {
    const wanted = drawing.light(lighting);

    // A chart that is seen whole keeps no camera of its own, and so goes on fitting its window.
    if (window.width > 0 && isCropped) {
      setMoved({ ...showing(camera, window, wanted), glides: Boolean(moved) });
    }
  });
  const lightingKey = JSON.stringify([lighting, window]);

  useLayoutEffect(() => sheet.current?.replaceChildren(drawing.element), [drawing]);
  useLayoutEffect(() => light(), [lightingKey]);

  useWheel(frame, ({ ctrlKey, deltaX, deltaY }, x, y) => {
    const about = { x: x - window.width / 2, y: y - window.height / 2 };
    setMoved(ctrlKey ? zoomed(camera, 0.997 ** deltaY, about) : panned(camera, deltaX, deltaY));
  });

  const zoom = (factor: number) => setMoved(zoomed(camera, factor));
  const toggleFit = () => setMoved(camera.scale === whole.scale ? opening(drawing, window) : whole);

  function onKeyDown(event: KeyboardEvent) {
    if (event.ctrlKey || event.metaKey) return;
    const pan = event.shiftKey ? PANS[event.key] : undefined;

    if (pan) setMoved(panned(camera, ...pan));
    else if (event.key === '+' || event.key === '=') zoom(ZOOM);
    else if (event.key === '-') zoom(1 / ZOOM);
    else if (event.key === '0') toggleFit();
    else return;
    event.preventDefault();
  }

  const sight = sightOf(camera, window);
  const transform = `scale(${camera.scale}) translate(${-sight.x}px, ${-sight.y}px)`;

  return (
    <>
      <div className="chart-bar">
        {children}
        <IconButton icon="minus" label="Zoom out (-)" onClick={() => zoom(1 / ZOOM)} />
        <IconButton icon="plus" label="Zoom in (+)" onClick={() => zoom(ZOOM)} />
        <IconButton icon="fit" label="Fit the window, or back (0)" onClick={toggleFit} />
      </div>

      <div className="chart" data-cropped={isCropped}>
        <div
          ref={frame}
          className="chart-window"
          role="application"
          aria-label="Statechart. Shift and the arrows pan; plus, minus and zero zoom."
          // biome-ignore lint/a11y/noNoninteractiveTabindex: it is panned and zoomed by keys
          tabIndex={0}
          onKeyDown={onKeyDown}
          onClick={({ target }) => {
            const path = (target as Element).closest<SVGElement>('.folded, .outside')?.dataset
              .state;
            if (path) onOpen(path);
          }}
          onPointerMove={({ buttons, movementX, movementY, currentTarget, pointerId }) => {
            if (buttons !== 1 || !isCropped) return;
            currentTarget.setPointerCapture(pointerId);
            setMoved(panned(camera, -movementX, -movementY));
          }}
        >
          <div className="sheet" data-glides={moved?.glides} style={{ transform }}>
            <div ref={sheet} />
            {drawing.boxes
              .filter(({ isLeaf }) => isLeaf)
              .map(({ path, x, y, width }) => (
                <div key={path} className="corner" style={{ left: x + width, top: y }}>
                  {tag(path)}
                </div>
              ))}
          </div>
        </div>

        {isCropped && <Overview drawing={drawing} states={lighting.states} sight={sight} />}
      </div>
    </>
  );
}

/** The whole chart in small, with the part that is in sight. */
function Overview({ drawing, states, sight }: { drawing: Drawing; states: string[]; sight: Rect }) {
  return (
    <svg className="overview" viewBox={`0 0 ${drawing.width} ${drawing.height}`} aria-hidden="true">
      {drawing.boxes.map(({ path, isLeaf, ...rect }) => (
        <rect key={path} {...rect} rx={16} data-leaf={isLeaf} data-lit={states.includes(path)} />
      ))}
      <rect className="sight" {...sight} />
    </svg>
  );
}
