// Package store has a name that its path does not give away.
package store

func Get() int { return open() }

func open() int { return 2 }
