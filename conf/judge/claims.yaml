# Claims taken from the reasoning and checked by arithmetic. Free, offline and repeatable.
name: claims
