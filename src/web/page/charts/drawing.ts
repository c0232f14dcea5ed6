import type { Edge } from '../../../views/index.ts';
import type { Rect, Size } from './camera.ts';

export interface StateBox extends Rect {
  path: string;
  isLeaf: boolean;
}

/** A chart's SVG as elements, which can be lit. Partitur drew it, with every name escaped. */
export class Drawing implements Size {
  readonly element: SVGSVGElement;
  readonly width: number;
  readonly height: number;
  readonly boxes: StateBox[];

  readonly #states: SVGGElement[];
  readonly #edges: SVGGElement[];

  constructor(svg: string) {
    const template = document.createElement('template');
    template.innerHTML = svg;

    this.element = document.adoptNode(template.content.firstElementChild as SVGSVGElement);
    this.width = this.element.viewBox.baseVal.width;
    this.height = this.element.viewBox.baseVal.height;
    this.#states = [...this.element.querySelectorAll<SVGGElement>('[data-state]')];
    this.#edges = [...this.element.querySelectorAll<SVGGElement>('[data-event]')];

    this.boxes = this.#states.map((state) => {
      const { x, y, width, height } = state.querySelector('rect') as SVGRectElement;
      return {
        path: state.dataset.state ?? '',
        isLeaf: !state.classList.contains('parent'),
        x: x.baseVal.value,
        y: y.baseVal.value,
        width: width.baseVal.value,
        height: height.baseVal.value,
      };
    });
  }

  /** Returns where the lit things are, the most important first. */
  light(states: string[], edges: Edge[]): Rect[] {
    for (const state of this.#states) {
      state.classList.toggle('active', states.includes(state.dataset.state ?? ''));
    }

    const taken = this.#edges.filter(({ classList, dataset }) =>
      classList.toggle(
        'taken',
        edges.some(
          ({ from, to, event }) =>
            from === dataset.from && to === dataset.to && event === dataset.event,
        ),
      ),
    );

    const active = this.boxes.filter(({ path }) => states.includes(path));
    return [
      ...active.filter(({ isLeaf }) => isLeaf),
      ...taken.map((edge) => edge.getBBox()),
      ...active.filter(({ isLeaf }) => !isLeaf),
    ];
  }
}
