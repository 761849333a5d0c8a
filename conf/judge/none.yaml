# Leave the reasoning unjudged.
name: none
