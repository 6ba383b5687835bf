"""The bundled engine and its learner."""
