// The parts of the libraries in static/lib that our scripts use, for `tsc -p transport/web`.

declare const htmx: {
  ajax(verb: "get" | "post", path: string, context: { source: Element; target?: string; swap?: string; push?: string; values?: object }): Promise<void>;
  swap(target: string, html: string, how: { swapStyle: string }, options: { contextElement: Element }): void;
};

declare const Idiomorph: {
  defaults: { callbacks: { beforeNodeMorphed(node: Node): boolean; beforeAttributeUpdated(name: string): boolean } };
};

declare const Sortable: {
  get(list: Element): object | undefined;
  create(list: Element, options: { onEnd(drag: { item: Element; from: Element; to: Element; oldIndex: number }): void; [option: string]: unknown }): object;
};

interface DocumentEventMap {
  "htmx:beforeSend": CustomEvent<{ xhr: XMLHttpRequest }>;
  "htmx:beforeSwap": CustomEvent<{ xhr: XMLHttpRequest; target: Element; shouldSwap: boolean }>;
  "htmx:configRequest": CustomEvent<{ elt: Element; verb: string; formData: FormData; triggeringEvent?: Event }>;
  saved: CustomEvent<{ next: string }>;
}
