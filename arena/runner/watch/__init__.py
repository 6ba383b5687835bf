"""`arena run --watch`: follows a learner's folders."""
