"""The bundled scenarios. They use nothing that a scenario of your own cannot."""
