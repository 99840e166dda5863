// Package conf has a dot in the last part of its path.
package conf

func Load() int { return fill() }

func fill() int { return 1 }
