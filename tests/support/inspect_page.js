// Runs in the page, and lists what sticks out of the window, has no name, or is too faint for WCAG's level AA.
() => {
  const flaws = new Set();
  const brush = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });

  function luminance(layers) {
    for (const colour of layers) {
      brush.fillStyle = colour;
      brush.fillRect(0, 0, 1, 1);
    }
    const linear = (value) => (value <= 0.04045 ? value / 12.92 : ((value + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = Array.from(brush.getImageData(0, 0, 1, 1).data, (value) => linear(value / 255));
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
  }

  const backdrop = (element) =>
    element ? [...backdrop(element.parentElement), getComputedStyle(element).backgroundColor] : [];

  for (const element of (document.querySelector("dialog[open]") ?? document.body).querySelectorAll("*")) {
    if (!element.checkVisibility()) continue;
    const what = `${element.localName}.${element.getAttribute("class")} ${element.textContent.slice(0, 30)}`;
    const { left, right } = element.getBoundingClientRect();
    const scrollsSideways = element.parentElement.closest(".code-block pre, .table, .clip, .diagram, .formula");
    if (!scrollsSideways && (left < 0 || right > innerWidth + 0.5)) flaws.add(`outside the window: ${what}`);

    const named = element.ariaLabel || element.labels?.length || (element.matches("button") && element.textContent);
    if (element.matches("button, input, textarea, select") && !named) flaws.add(`no name: ${what}`);

    const hasText = [...element.childNodes].some((node) => node instanceof Text && node.data.trim());
    if (hasText && !element.closest(":disabled")) {
      const behind = backdrop(element);
      const pair = [luminance(behind), luminance([...behind, getComputedStyle(element).color])];
      const contrast = (Math.max(...pair) + 0.05) / (Math.min(...pair) + 0.05);
      if (contrast < 4.5) flaws.add(`contrast ${contrast.toFixed(1)}: ${what}`);
    }
  }
  return [...flaws];
};
