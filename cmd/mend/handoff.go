package main

type handoffCmd struct{}
