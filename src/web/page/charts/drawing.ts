import type { Rect, Size } from './camera.ts';

export interface StateBox extends Rect {
  path: string;
  isLeaf: boolean;
}

export interface Lighting {
  states: string[];
  /** Their ids. */
  transitions: string[];
  /** They were not taken in this record, but are how the actor came to be where it is. */
  isEarlier: boolean;
  isGuess: boolean;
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
      const { x, y, width, height } = state.querySelector('.frame') as SVGRectElement;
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
  light({ states, transitions, isEarlier, isGuess }: Lighting): Rect[] {
    const hasOne = (ids = '') => ids.split(' ').some((id) => transitions.includes(id));

    for (const { classList, dataset } of this.#states) {
      classList.toggle('active', states.includes(dataset.state ?? ''));
      classList.toggle('taken-inside', !isEarlier && hasOne(dataset.hides));
    }

    const taken = this.#edges.filter(({ classList, dataset }) => {
      const isLit = hasOne(dataset.transitions);
      classList.toggle('taken', isLit && !isEarlier);
      classList.toggle('earlier', isLit && isEarlier);
      classList.toggle('guess', isLit && isGuess);
      return isLit;
    });

    const active = this.boxes.filter(({ path }) => states.includes(path));
    return [
      ...active.filter(({ isLeaf }) => isLeaf),
      ...taken.map((edge) => edge.getBBox()),
      ...active.filter(({ isLeaf }) => !isLeaf),
    ];
  }
}
