kind: app
version: 0.3.0
app: {name: Greeting, mode: workflow}
workflow:
  graph:
    nodes:
      - id: start
        data:
          type: start
          title: Start
          variables:
            - {variable: product, label: Product, type: text-input, required: true}
      - id: wording
        data:
          type: template-transform
          title: Wording
          template: Thank you for asking about our {{ product }}.
          variables:
            - {variable: product, value_selector: [start, product]}
      - id: end
        data:
          type: end
          title: End
          outputs:
            - {variable: text, value_selector: [wording, output]}
    edges:
      - {id: first, source: start, sourceHandle: source, target: wording}
      - {id: second, source: wording, sourceHandle: source, target: end}
