// Uses a report's page as a reader would, and leaves what it saw in a <pre>.
let errors = 0, requests = 0;
addEventListener("error", () => ++errors, true);
addEventListener("securitypolicyviolation", () => ++requests);
addEventListener("load", () => {
    const all = (selector, within = document) => [...within.querySelectorAll(selector)];
    const card = (title) => all(".card").find((node) => node.textContent.startsWith(title));
    const rowOf = (title, name) => all("tbody tr", card(title)).find((row) => row.cells[0].textContent === name);
    const worst = all("tbody td", card("Worst frames")).map((cell) => cell.textContent);
    const tag = "</" + "script>";

    rowOf("Scopes", "shadows").click();
    const chosen = card("Its distribution").previousSibling;
    const spike = chosen.querySelector(".spike").getBoundingClientRect();
    chosen.querySelector("svg").dispatchEvent(new PointerEvent("pointermove", {clientX: spike.x + spike.width / 2}));
    all("button", card("Scopes")).find((button) => button.textContent === "max").click();
    const xml = new DOMParser().parseFromString(new TextDecoder().decode(Uint8Array.from(atob(junit), (c) => c.charCodeAt(0))), "text/xml");

    const seen = {
        "errors": errors,
        "requests": requests + performance.getEntriesByType("resource").length,
        "injected": document.title === "owned" || all("img").length > 0,
        "wider than the window": document.documentElement.scrollWidth > innerWidth,
        "broken shapes": all("svg, .icicle").filter((node) => !node.firstChild || /NaN|Infinity/.test(node.innerHTML)).length,
        "GPU time": card("GPU time").querySelector("b").textContent,
        "spike in the plot": all(".spike", card("Frame time")).length > 0,
        "worst frame": `${worst[0]} ${worst[1]}, ${worst[3]}`,
        "names as text": [`${tag}<script>document.title='owned'${tag}<!` + "--", "two\nlines\u2028| a | *b* [c](d) @e"].every((name) => rowOf("Scopes", name)),
        "status": rowOf("Metrics", "uncounted").cells[1].textContent,
        "chosen": chosen.querySelector("h3").textContent,
        "pointed at": document.getElementById("tip").textContent.match(/worst .*/)?.[0],
        "first by max": all("tbody tr", card("Scopes")).slice(0, 3).map((row) => row.cells[0].textContent),
        "JUnit names as text": !xml.querySelector("parsererror") && all("testcase", xml).some((test) => test.getAttribute("name").startsWith(tag)),
    };
    document.body.appendChild(document.createElement("pre")).textContent = Object.entries(seen).map((pair) => pair.join(": ")).join("\n");
});
