"""A workflow as a model in DMN 1.3, the latest version that Camunda's modeler opens."""
