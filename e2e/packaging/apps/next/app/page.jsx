'use client'
import { useEffect, useState } from 'react'
import { lookUpApple } from '../../lookup.js'

export default function Page() {
  const [value, setValue] = useState('')
  useEffect(() => {
    lookUpApple(new URLSearchParams(location.search).get('server')).then(setValue)
  }, [])
  return <output>{value}</output>
}
